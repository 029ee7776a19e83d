# The databases take only TLS connections, and the services check their certificate against ca.crt.
# postgres.crt must name auth-db, payment-db, disbursement-db and import-db.

x-client: &client
  volumes: ["${REMIT_TLS_DIR:-./tls}/ca.crt:/tls/ca.crt:ro"]
  environment:
    PGSSLMODE: verify-full
    PGSSLROOTCERT: /tls/ca.crt

x-server: &server
  volumes:
    - ${REMIT_TLS_DIR:-./tls}/postgres.crt:/tls/postgres.crt:ro
    - ${REMIT_TLS_DIR:-./tls}/postgres.key:/tls/postgres.key:ro
  # Postgres refuses a key that is not its own.
  entrypoint:
    - sh
    - -ec
    - |
      install -o postgres -m 600 /tls/postgres.crt /tls/postgres.key /run
      printf 'local all all trust\nhostssl all all all scram-sha-256\n' >/run/hba.conf
      exec docker-entrypoint.sh postgres -c hba_file=/run/hba.conf \
        -c ssl=on -c ssl_cert_file=/run/postgres.crt -c ssl_key_file=/run/postgres.key

services:
  auth-svc: *client
  payment-svc: *client
  disbursement-svc: *client
  import-svc: *client
  auth-db: *server
  payment-db: *server
  disbursement-db: *server
  import-db: *server
