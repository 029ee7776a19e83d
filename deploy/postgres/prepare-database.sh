#!/bin/bash
# Gives a service a role that is no superuser, and a database that it owns, both REMIT_DB_NAME.
# The image runs this on an empty volume, and `deploy/stack up` at every start, since that lets a
# password be changed, or lost, later.
set -euo pipefail

# A volume from the first release has no `postgres`: its one superuser is the service's role.
admin=postgres
psql --username postgres --dbname postgres --command '' 2>/dev/null || admin=$REMIT_DB_NAME

psql --username "$admin" --dbname postgres --set ON_ERROR_STOP=1 --set name="$REMIT_DB_NAME" <<'SQL'
\getenv password POSTGRES_PASSWORD
-- `createdb` is for restores.
select format('create role %I login createdb', :'name')
where not exists (select from pg_roles where rolname = :'name') \gexec
select format('create database %1$I owner %1$I', :'name')
where not exists (select from pg_database where datname = :'name') \gexec
revoke all on database :"name" from public;

-- The image gave the superuser the service's password. With none, it is only reached from inside
-- the container.
begin;
alter role current_user password null;
alter role :"name" password :'password';
commit;
SQL
