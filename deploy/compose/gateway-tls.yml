# Serves HTTPS. User 10001 must be able to read both files.

services:
  gateway:
    volumes:
      - ${REMIT_TLS_DIR:-./tls}/gateway.crt:/tls/gateway.crt:ro
      - ${REMIT_TLS_DIR:-./tls}/gateway.key:/tls/gateway.key:ro
    environment:
      REMIT_TLS_CERT: /tls/gateway.crt
      REMIT_TLS_KEY: /tls/gateway.key
