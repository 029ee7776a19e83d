# Patroni, etcd and HAProxy from Debian's packages, beside Postgres.
ARG POSTGRES_IMAGE=postgres:15-bookworm
FROM ${POSTGRES_IMAGE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        etcd-server haproxy patroni python3-etcd \
    && rm -r /var/lib/apt/lists/* \
    && install -d -o postgres -g postgres /data
COPY create-databases haproxy.cfg patroni.yml /etc/remit/
ENV PATRONICTL_CONFIG_FILE=/etc/remit/patroni.yml
USER postgres
ENTRYPOINT []
