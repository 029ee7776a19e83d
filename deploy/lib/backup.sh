# shellcheck shell=bash
# Dumps of the four databases, all as of one moment, and the way back.

# client NAME PROGRAM [ARGUMENT...]: runs a Postgres client as that database's owner.
client() {
    PGPASSWORD=$(setting "REMIT_${1^^}_DB_PASSWORD") docker run --rm --interactive \
        --log-driver none --network "${PROJECT}_private" \
        --env PGPASSWORD --env PGHOST="$1-db" --env PGUSER="$1" \
        "$(setting POSTGRES_IMAGE postgres:15-bookworm)" "${@:2}"
}

# sql NAME DATABASE: runs standard input.
sql() {
    client "$1" psql --dbname "$2" --quiet --no-align --tuples-only --set ON_ERROR_STOP=1
}

# answered STEP: whether every open session has printed that many lines.
answered() {
    local name
    for name in "${NAMES[@]}"; do
        (($(wc -l <"$WORK/$name.session") >= $1)) || return 1
    done
}

# Leaves a snapshot open in each database until this script ends. The services are frozen while the
# four are taken, so that together they are a state that a power cut could have left.
take_snapshots() {
    local name session sessions=() running
    for name in "${NAMES[@]}"; do
        : >"$WORK/$name.session"
        exec {session}> >(sql "$name" "$name" >>"$WORK/$name.session")
        sessions+=("$session")
        echo "select 'connected';" >&"$session"
    done
    within 30 answered 1 || fail "a database does not answer"
    mapfile -t running < <(containers "${NAMES[@]/%/-svc}")
    (
        trap 'docker unpause "${running[@]}" &>/dev/null || true' EXIT
        # One that is stopped cannot be paused, and need not be.
        docker pause "${running[@]}" &>/dev/null || true
        [[ $(docker inspect --format '{{.State.Status}}' "${running[@]}") != *running* ]] ||
            fail "the services could not be paused"
        for session in "${sessions[@]}"; do
            echo 'begin isolation level repeatable read; select pg_export_snapshot();' >&"$session"
        done
        POLL_SECONDS=0.05 within 5 answered 2 || fail "a database gave no snapshot"
    )
}

backup() {
    local folder=${1:-backups/$(date -u +%Y-%m-%dT%H%M%SZ)} name
    [[ ! -e $folder ]] || fail "$folder exists already"
    umask 077
    take_snapshots
    mkdir -p "$folder.partial"
    for name in "${NAMES[@]}"; do
        client "$name" pg_dump --format custom --snapshot "$(tail -n 1 "$WORK/$name.session")" \
            </dev/null >"$folder.partial/$name.dump"
    done
    mv "$folder.partial" "$folder"
    say "Backed up to $folder"
}

# What was there stays as NAME_replaced, until the next restore.
swap_in() {
    sql "$1" postgres >/dev/null <<SQL
set client_min_messages = warning;
drop database if exists $1_replaced;
select pg_terminate_backend(pid) from pg_stat_activity where datname = '$1' and usename = user;
begin;
alter database $1 rename to $1_replaced;
alter database $1_restored rename to $1;
commit;
SQL
}

# restore FOLDER [NAME...]: loads each dump beside the live database, and swaps only once all have loaded.
restore() {
    local folder=${1:-} chosen=("${@:2}") name programs
    [[ -n $folder ]] || fail "name the backup: make restore FROM=backups/..."
    ((${#chosen[@]})) || chosen=("${NAMES[@]}")
    for name in "${chosen[@]}"; do
        [[ " ${NAMES[*]} " == *" $name "* ]] || fail "$name is none of: ${NAMES[*]}"
        [[ -f $folder/$name.dump ]] || fail "$folder/$name.dump is missing"
    done
    for name in "${chosen[@]}"; do
        say "Loading $folder/$name.dump"
        quietly sql "$name" postgres <<SQL
drop database if exists ${name}_restored;
create database ${name}_restored;
revoke all on database ${name}_restored from public;
SQL
        client "$name" pg_restore --dbname "${name}_restored" --single-transaction --no-owner \
            <"$folder/$name.dump"
        quietly sql "$name" "${name}_restored" <<<analyze
    done
    # The gateway too, since it remembers keys.
    mapfile -t programs < <(containers gateway "${NAMES[@]/%/-svc}")
    quietly docker stop "${programs[@]}"
    for name in "${chosen[@]}"; do
        swap_in "$name" || fail "$name was not swapped, and the programs are stopped: restore again"
    done
    quietly docker start "${programs[@]}"
    await
    say "Restored: ${chosen[*]}. Now check the books with: remit verify"
}
