# Remit on one machine. `make deploy` starts it. By hand:
#
#     deploy/stack secrets      # writes .env, once
#     docker compose up --build
#
# Each ${SETTING} comes from the environment or from .env; docs/deployment.md lists them.
# A variable with no value is passed on only if it is set there.
# Nothing here needs a start order: a service waits for its database, and finds its peers by name.

x-container: &container
  restart: unless-stopped
  networks: [private]
  logging:
    driver: json-file
    options: {max-size: 50m, max-file: "4"}

x-program: &program
  <<: *container
  image: ${REMIT_IMAGE:-remit}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A program drains for up to 20 s.
  stop_grace_period: 30s
  healthcheck: &health
    test: [CMD, remit, probe]
    interval: 10s
    timeout: 5s
    start_period: 60s

x-process: &process
  REMIT_LOG:
  REMIT_THREADS:
  REMIT_METRICS_LISTEN: 0.0.0.0:9100
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:
  OTEL_RESOURCE_ATTRIBUTES:
  OTEL_SDK_DISABLED:

# The gateway never gets the service secret, so it cannot make up an identity.
x-service: &service
  <<: *process
  REMIT_LISTEN: 0.0.0.0:50051
  REMIT_SERVICE_SECRET: ${REMIT_SERVICE_SECRET:?run deploy/stack secrets first}
  REMIT_PASS_PUBLIC_KEY: ${REMIT_PASS_PUBLIC_KEY:-}
  REMIT_DATABASE_CONNECTIONS:
  REMIT_APPROVALS:

# From Postgres 18 on, the image keeps its data elsewhere unless it is told.
x-data-folder: &data-folder
  PGDATA: /var/lib/postgresql/data

# Makes the service's role, which is no superuser, and its database.
x-prepare-database: &prepare-database ./deploy/postgres:/docker-entrypoint-initdb.d:ro

x-database: &database
  <<: *container
  image: ${POSTGRES_IMAGE:-postgres:15-bookworm}
  shm_size: 256m
  stop_grace_period: 60s
  healthcheck:
    <<: *health
    test: [CMD-SHELL, pg_isready --host=127.0.0.1 --username=$$REMIT_DB_NAME]

services:
  gateway:
    <<: *program
    build:
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-debian:bookworm-slim}
        RUST_IMAGE: ${RUST_IMAGE:-rust:1.95-bookworm}
    command: serve gateway
    scale: ${REMIT_GATEWAY_REPLICAS:-1}
    networks: [public, private]
    ports: ["${REMIT_BIND:-127.0.0.1}:${REMIT_PORT:-9000}:9000"]
    volumes: ["gateway-tmp:/tmp"]
    environment:
      <<: *process
      REMIT_LISTEN: 0.0.0.0:9000
      REMIT_RATE_LIMIT:
      REMIT_AUTH_FAILURE_LIMIT:
      REMIT_MAX_IN_FLIGHT:
      REMIT_MAX_CONNECTIONS:
      REMIT_TRUSTED_PROXIES:
      REMIT_STALL_SECONDS:
      REMIT_AUTH_ADDRESS: auth-svc:50051
      REMIT_PAYMENT_ADDRESS: payment-svc:50051
      REMIT_DISBURSEMENT_ADDRESS: disbursement-svc:50051
      REMIT_IMPORT_ADDRESS: import-svc:50051
    healthcheck:
      <<: *health
      test: [CMD, remit, probe, --gateway]

  auth-svc:
    <<: *program
    command: serve auth-svc
    scale: ${REMIT_AUTH_REPLICAS:-1}
    volumes: ["auth-tmp:/tmp"]
    environment:
      <<: *service
      REMIT_DATABASE_URL: postgres://auth:${REMIT_AUTH_DB_PASSWORD}@auth-db/auth
      REMIT_ADMIN_KEY: ${REMIT_ADMIN_KEY}
      # No other program gets it, so only auth-svc can vouch for a person.
      REMIT_PASS_PRIVATE_KEY: ${REMIT_PASS_PRIVATE_KEY:-}
      REMIT_DEMO: ${REMIT_DEMO:-true}
      REMIT_TOKEN_SECONDS:

  payment-svc:
    <<: *program
    command: serve payment-svc
    scale: ${REMIT_PAYMENT_REPLICAS:-1}
    volumes: ["payment-tmp:/tmp"]
    environment:
      <<: *service
      REMIT_DATABASE_URL: postgres://payment:${REMIT_PAYMENT_DB_PASSWORD}@payment-db/payment
      REMIT_DEMO: ${REMIT_DEMO:-true}
      REMIT_LEDGER_QUEUE:
      REMIT_SPREAD:
      REMIT_QUOTE_SECONDS:
      REMIT_RATE_MAX_AGE_SECONDS:

  disbursement-svc:
    <<: *program
    command: serve disbursement-svc
    scale: ${REMIT_DISBURSEMENT_REPLICAS:-1}
    volumes: ["disbursement-tmp:/tmp"]
    environment:
      <<: *service
      REMIT_DATABASE_URL: postgres://disbursement:${REMIT_DISBURSEMENT_DB_PASSWORD}@disbursement-db/disbursement
      REMIT_AUTH_ADDRESS: auth-svc:50051
      REMIT_PAYMENT_ADDRESS: payment-svc:50051
      REMIT_IMPORT_ADDRESS: import-svc:50051
      REMIT_WEBHOOK_ALLOW_PRIVATE:
      REMIT_PUBLIC_URL:
      REMIT_NO_SCHEDULE:
      REMIT_RUN_AT:
      REMIT_RUN_WORKERS:

  import-svc:
    <<: *program
    command: serve import-svc
    scale: ${REMIT_IMPORT_REPLICAS:-1}
    volumes: ["import-tmp:/tmp"]
    environment:
      <<: *service
      REMIT_DATABASE_URL: postgres://import:${REMIT_IMPORT_DB_PASSWORD}@import-db/import
      REMIT_DISBURSEMENT_ADDRESS: disbursement-svc:50051
      REMIT_DEFAULT_CURRENCY:
      REMIT_IMPORT_BATCH_SIZE:

  auth-db:
    <<: *database
    volumes: ["auth-data:/var/lib/postgresql/data", *prepare-database]
    environment:
      <<: *data-folder
      REMIT_DB_NAME: auth
      POSTGRES_PASSWORD: ${REMIT_AUTH_DB_PASSWORD}

  payment-db:
    <<: *database
    volumes: ["payment-data:/var/lib/postgresql/data", *prepare-database]
    environment:
      <<: *data-folder
      REMIT_DB_NAME: payment
      POSTGRES_PASSWORD: ${REMIT_PAYMENT_DB_PASSWORD}

  disbursement-db:
    <<: *database
    volumes: ["disbursement-data:/var/lib/postgresql/data", *prepare-database]
    environment:
      <<: *data-folder
      REMIT_DB_NAME: disbursement
      POSTGRES_PASSWORD: ${REMIT_DISBURSEMENT_DB_PASSWORD}

  import-db:
    <<: *database
    volumes: ["import-data:/var/lib/postgresql/data", *prepare-database]
    environment:
      <<: *data-folder
      REMIT_DB_NAME: import
      POSTGRES_PASSWORD: ${REMIT_IMPORT_DB_PASSWORD}

  # These two start only with COMPOSE_PROFILES=monitoring.
  prometheus:
    <<: *container
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v2.53.0}
    networks: [monitoring, private]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus-data:/prometheus"]

  jaeger:
    <<: *container
    profiles: [monitoring]
    image: ${JAEGER_IMAGE:-jaegertracing/all-in-one:1.57}
    command: --memory.max-traces=100000
    networks: [monitoring, private]
    ports: ["127.0.0.1:${JAEGER_PORT:-16686}:16686"]

networks:
  public:
  private:
    internal: true
  monitoring:

volumes:
  auth-data:
  payment-data:
  disbursement-data:
  import-data:
  prometheus-data:
  # Scratch space on disk, where large files spill. It holds nothing worth keeping.
  gateway-tmp:
  auth-tmp:
  payment-tmp:
  disbursement-tmp:
  import-tmp:
