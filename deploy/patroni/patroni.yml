# Each node's name, addresses and passwords come from PATRONI_* variables.
scope: remit

etcd3:
  hosts: etcd1:2379,etcd2:2379,etcd3:2379

restapi:
  listen: 0.0.0.0:8008

bootstrap:
  dcs:
    # A dead primary is replaced once its lease of `ttl` seconds runs out.
    ttl: 20
    loop_wait: 2
    retry_timeout: 8
    # A commit waits for a standby, and only that standby can be promoted. With no standby left,
    # writes stop: without `strict` they would go on with a single copy.
    synchronous_mode: true
    synchronous_mode_strict: true
    postgresql:
      use_pg_rewind: true
      parameters:
        max_connections: 300
        password_encryption: scram-sha-256
        # Commits wait until the spare has joined a new primary.
        wal_retrieve_retry_interval: 1s
  initdb:
    - encoding: UTF8
    - data-checksums
  post_bootstrap: /etc/remit/create-databases

postgresql:
  listen: 0.0.0.0:5432
  data_dir: /data/postgres
  pgpass: /tmp/pgpass
  use_unix_socket: true
  basebackup: {checkpoint: fast}
  authentication:
    superuser: {username: postgres}
    replication: {username: replicator}
  parameters:
    unix_socket_directories: /var/run/postgresql
  pg_hba:
    - local all all trust
    - local replication all trust
    - host replication replicator all scram-sha-256
    - host all all all scram-sha-256
