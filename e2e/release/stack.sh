# shellcheck shell=bash
# Throwaway `remit up` stacks, and calls to them. Everything ends with the script that started it.

# The upgrade tests start a stack with the same two.
ADMIN_KEY=an-admin-key-that-only-tests-use
SERVICE_SECRET="a secret that only the tests' services share"
WORK=$(mktemp -d)
# Process ids, the latest first, since a later stack may use an earlier one's Postgres.
STARTED=()

stop_all() {
    local pid
    for pid in "${STARTED[@]}"; do
        # It may be frozen, or gone already.
        { kill -TERM "$pid" && kill -CONT "$pid" && wait "$pid"; } 2>/dev/null || true
    done
    STARTED=()
}
trap 'stop_all; rm -rf "$WORK"' EXIT

# start_stack PROGRAM NAME [SETTING=VALUE...]: starts a stack in $WORK/NAME, and directs calls to it.
start_stack() {
    STACK=$WORK/$2
    mkdir -p "$STACK/secrets"
    echo "$SERVICE_SECRET" >"$STACK/secrets/service"
    # A clean environment, so that no webhook, feed or database of yours is reached.
    env -i PATH="$PATH" XDG_DATA_HOME="$WORK" REMIT_ADMIN_KEY="$ADMIN_KEY" REMIT_RATE_LIMIT=0 \
        "${@:3}" "$1" up --no-schedule --port 0 --data-dir "$STACK" 2>"$STACK.log" &
    STARTED=("$!" "${STARTED[@]}")
    until grep -qs 'Remit is up' "$STACK.log"; do
        kill -0 "$!" 2>/dev/null || fail "$(<"$STACK.log")"
        sleep 0.1
    done
}

database_url() {
    jq --raw-output ".services[\"$1-svc\"].database_url" "$STACK/stack.json"
}

address() {
    jq --raw-output ".services[\"$1-svc\"].address" "$STACK/stack.json"
}

# signal SIGNAL NAME: sends it to that service.
signal() {
    kill "-$1" "$(jq ".services[\"$2-svc\"].pid" "$STACK/stack.json")"
}

# call METHOD PATH [BODY]: sets STATUS, ANSWER and REPLAYED. KEY stands in for the admin key, and
# ONCE is the idempotency key. A BODY of @FILE sends that file.
call() {
    local options=(--request "$1" --header "Authorization: Bearer ${KEY:-$ADMIN_KEY}")
    [[ -z ${ONCE:-} ]] || options+=(--header "Idempotency-Key: $ONCE")
    [[ -z ${3:-} ]] || options+=(--data-binary "$3")
    STATUS=$(curl --silent --show-error --noproxy '*' --max-time 600 "${options[@]}" \
        --output "$WORK/answer" --dump-header "$WORK/headers" --write-out '%{http_code}' \
        "$(jq --raw-output .url "$STACK/stack.json")$2")
    ANSWER=$(<"$WORK/answer")
    # shellcheck disable=SC2034 # For the scripts that use this file.
    REPLAYED=$(grep -qi '^idempotent-replayed: true' "$WORK/headers" && echo true || echo false)
}

# must STATUS METHOD PATH [BODY]
must() {
    call "${@:2}"
    [[ $STATUS == "$1" ]] || fail "$2 $3 was answered $STATUS, not $1: $ANSWER"
}

# field NAME: of the last answer.
field() {
    jq --raw-output ".$1" <<<"$ANSWER"
}

books_are_settled() {
    call GET /v1/audit/verify
    [[ $STATUS == 200 && $(field pending_postings) == 0 ]]
}

# Waits for the postings to reach the ledger. Verify must then be ok.
settle() {
    POLL_SECONDS=0.2 within 300 books_are_settled || fail "the postings did not arrive: $ANSWER"
    [[ $(field ok) == true ]] || fail "verify fails: $ANSWER"
}
