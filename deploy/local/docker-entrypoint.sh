#!/bin/bash
# Takes POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB, PGDATA and the programs in
# /docker-entrypoint-initdb.d as the official image does.
set -euo pipefail

[[ ${1:-} == postgres ]] || exec "$@"

if ((EUID == 0)); then
    install -d -o postgres -g postgres -m 700 "$PGDATA"
    exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi

if [[ ! -s $PGDATA/PG_VERSION ]]; then
    user=${POSTGRES_USER:-postgres}
    database=${POSTGRES_DB:-$user}
    initdb --username "$user" --pwfile <(echo "${POSTGRES_PASSWORD:?}") --auth trust
    echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
    echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
    if [[ $database != postgres ]]; then
        postgres --single postgres <<<"create database \"$database\""
    fi
    pg_ctl --options "-c listen_addresses=''" --wait start
    for program in /docker-entrypoint-initdb.d/*.sh; do
        [[ ! -x $program ]] || "$program"
    done
    pg_ctl --mode fast --wait stop
fi

exec "$@"
