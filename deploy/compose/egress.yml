# Gives three services a way out, for webhooks and the rate feed. It publishes no port.

x-webhooks: &webhooks
  REMIT_WEBHOOK_URL:
  REMIT_WEBHOOK_SECRET:

services:
  payment-svc:
    networks: [private, egress]
    environment:
      REMIT_RATE_FEED_URL:
      REMIT_RATE_FEED_SECONDS:
  disbursement-svc:
    networks: [private, egress]
    environment: *webhooks
  import-svc:
    networks: [private, egress]
    environment: *webhooks

networks:
  egress:
