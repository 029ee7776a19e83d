# Replaces the four Postgres servers with one three-node Patroni cluster that holds all four
# databases. HAProxy takes over their host names, so the services' settings stay as they are.

x-node: &node
  image: ${PATRONI_IMAGE:-remit-patroni}
  restart: unless-stopped
  init: true
  # A dead container's name gets no answer, and promotion waits on that look-up twice.
  dns_opt: ["timeout:1", "attempts:1"]
  networks: [private]

# Uncompacted, etcd fills up within weeks, and then no standby can be promoted.
x-etcd: &etcd
  <<: *node
  command:
    - sh
    - -c
    - >-
      exec etcd --name=$$HOSTNAME --data-dir=/data/etcd
      --auto-compaction-mode=periodic --auto-compaction-retention=1h
      --listen-client-urls=http://0.0.0.0:2379 --advertise-client-urls=http://$$HOSTNAME:2379
      --listen-peer-urls=http://0.0.0.0:2380 --initial-advertise-peer-urls=http://$$HOSTNAME:2380
      --initial-cluster=etcd1=http://etcd1:2380,etcd2=http://etcd2:2380,etcd3=http://etcd3:2380

x-postgres: &postgres
  <<: *node
  shm_size: 256m
  stop_grace_period: 60s
  command:
    - sh
    - -c
    - >-
      PATRONI_NAME=$$HOSTNAME PATRONI_RESTAPI_CONNECT_ADDRESS=$$HOSTNAME:8008
      PATRONI_POSTGRESQL_CONNECT_ADDRESS=$$HOSTNAME:5432 exec patroni /etc/remit/patroni.yml
  environment:
    PATRONI_SUPERUSER_PASSWORD: ${PATRONI_PASSWORD}
    PATRONI_REPLICATION_PASSWORD: ${PATRONI_PASSWORD}
    PATRONI_RESTAPI_USERNAME: patroni
    PATRONI_RESTAPI_PASSWORD: ${PATRONI_PASSWORD}
    REMIT_AUTH_DB_PASSWORD: ${REMIT_AUTH_DB_PASSWORD}
    REMIT_PAYMENT_DB_PASSWORD: ${REMIT_PAYMENT_DB_PASSWORD}
    REMIT_DISBURSEMENT_DB_PASSWORD: ${REMIT_DISBURSEMENT_DB_PASSWORD}
    REMIT_IMPORT_DB_PASSWORD: ${REMIT_IMPORT_DB_PASSWORD}
  healthcheck:
    test: [CMD, pg_isready, --username=postgres]
    interval: 10s
    start_period: 120s

services:
  auth-db: {scale: 0}
  payment-db: {scale: 0}
  disbursement-db: {scale: 0}
  import-db: {scale: 0}

  etcd1: {<<: *etcd, hostname: etcd1, volumes: ["etcd1:/data"]}
  etcd2: {<<: *etcd, hostname: etcd2, volumes: ["etcd2:/data"]}
  etcd3: {<<: *etcd, hostname: etcd3, volumes: ["etcd3:/data"]}

  postgres1: {<<: *postgres, hostname: postgres1, volumes: ["postgres1:/data"]}
  postgres2: {<<: *postgres, hostname: postgres2, volumes: ["postgres2:/data"]}
  postgres3: {<<: *postgres, hostname: postgres3, volumes: ["postgres3:/data"]}

  haproxy:
    <<: *node
    build:
      context: deploy/patroni
      args:
        POSTGRES_IMAGE: ${POSTGRES_IMAGE:-postgres:15-bookworm}
    command: haproxy -f /etc/remit/haproxy.cfg
    stop_signal: SIGTERM
    networks:
      private:
        aliases: [auth-db, payment-db, disbursement-db, import-db]

volumes:
  etcd1:
  etcd2:
  etcd3:
  postgres1:
  postgres2:
  postgres3:
