# shellcheck shell=bash
# One stack's settings and containers.

ENV_FILE=${REMIT_ENV_FILE:-.env}
NAMES=(auth payment disbursement import)
START_SECONDS=180

# setting NAME [DEFAULT]: from the environment, or else the settings file, as Compose reads it.
setting() {
    local value=${!1:-}
    if [[ -z $value && -f $ENV_FILE ]]; then
        value=$(sed -n "s/^$1=//p" "$ENV_FILE" | tail -n 1 | sed -E "s/^(['\"])(.*)\1$/\2/")
    fi
    echo "${value:-${2:-}}"
}

PROJECT=$(setting COMPOSE_PROJECT_NAME "$(basename "${PWD,,}" | tr -cd 'a-z0-9_-')")

# remember NAME VALUE: adds a setting to the file, unless it is there.
remember() {
    grep -qs "^$1=." "$ENV_FILE" || (umask 077 && echo "$1='$2'" >>"$ENV_FILE")
}

make_secrets() {
    local name secrets=(REMIT_ADMIN_KEY REMIT_SERVICE_SECRET PATRONI_PASSWORD)
    for name in "${NAMES[@]}"; do
        secrets+=("REMIT_${name^^}_DB_PASSWORD")
    done
    for name in "${secrets[@]}"; do
        remember "$name" "${!name:-$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')}"
    done
    make_pass_keys
}

# The key pair with which auth-svc alone vouches for a person.
make_pass_keys() {
    local private public
    private=$(setting REMIT_PASS_PRIVATE_KEY)
    [[ -z $private || -z $(setting REMIT_PASS_PUBLIC_KEY) ]] || return 0
    need openssl
    [[ -n $private ]] || private=$(openssl genpkey -algorithm ed25519 -outform DER | base64)
    public=$(base64 --decode <<<"$private" | openssl pkey -inform DER -pubout -outform DER | base64)
    remember REMIT_PASS_PRIVATE_KEY "$private"
    remember REMIT_PASS_PUBLIC_KEY "$public"
}

compose() {
    local tool=(docker compose)
    docker compose version &>/dev/null || tool=(docker-compose)
    "${tool[@]}" --project-name "$PROJECT" --env-file "$ENV_FILE" "$@"
}

# uses NAME: whether deploy/compose/NAME.yml is among the stack's files.
uses() {
    [[ $(setting COMPOSE_FILE) == *"/$1.yml"* ]]
}

# containers [SERVICE...]: the ids of their containers, running or not. With none, the whole stack's.
containers() {
    local service label=label=com.docker.compose
    for service in "${@:-}"; do
        docker ps --all --quiet --filter "$label.project=$PROJECT" \
            --filter "$label.service${service:+=$service}"
    done
}

# not_ready ID...: the names of those that are not running, or have yet to pass their health check.
not_ready() {
    docker inspect "$@" --format \
        '{{.Name}} {{.State.Status}} {{with index .State "Health"}}{{.Status}}{{end}}' |
        awk '$2 != "running" || (NF == 3 && $3 != "healthy") { print substr($1, 2) }'
}

all_ready() {
    local waiting
    waiting=$(not_ready "$@") && [[ -z $waiting ]]
}

# await [SERVICE...]: waits until they are healthy, or shows the logs of those that are not.
await() {
    local ids name
    mapfile -t ids < <(containers "$@")
    ((${#ids[@]})) || fail "the stack is not running: start it with make deploy"
    within "$START_SECONDS" all_ready "${ids[@]}" && return
    for name in $(not_ready "${ids[@]}"); do
        say "--- $name"
        docker logs --tail 20 "$name" >&2
    done
    fail "not healthy after $START_SECONDS s"
}

# gateway_urls: one line for each replica.
gateway_urls() {
    local id scheme=http
    uses gateway-tls && scheme=https
    for id in $(containers gateway); do
        docker port "$id" 9000 | sed -n "1{s/^0\.0\.0\.0/127.0.0.1/; s|^|$scheme://|p}"
    done
}
