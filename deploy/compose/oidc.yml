# Single sign-on. It gives auth-svc a way out to the OpenID Connect provider, and publishes no port.

services:
  auth-svc:
    networks: [private, egress]
    environment:
      REMIT_OIDC_ISSUER:
      REMIT_OIDC_CLIENT_ID:
      REMIT_OIDC_CLIENT_SECRET:
      REMIT_OIDC_REDIRECT_URL:
      REMIT_OIDC_ROLES:
      REMIT_OIDC_ROLES_CLAIM:
      REMIT_OIDC_SUBJECT_CLAIM:
      REMIT_OIDC_SCOPES:

networks:
  egress:
