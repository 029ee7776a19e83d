# Gives three services a way out, for webhooks, mail and the rate feed. It publishes no port.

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
    environment:
      <<: *webhooks
      REMIT_SMTP_URL:
      REMIT_MAIL_FROM:
      REMIT_APPROVALS_MAIL_TO:
  import-svc:
    networks: [private, egress]
    environment: *webhooks

networks:
  egress:
