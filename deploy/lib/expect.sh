# shellcheck shell=bash
# Assertions for the scripts that try out a throwaway stack.

need curl
need jq
PASSED=0

# expect WHAT EXPECTED ACTUAL
expect() {
    [[ $3 == "$2" ]] || fail "$1: expected $2, got $3"
    echo "ok  $1"
    PASSED=$((PASSED + 1))
}

start() {
    deploy/stack up >/dev/null
    URL=$(deploy/stack url)
    KEY=$(deploy/stack key)
}

# call FILTER PATH [CURL_ARGUMENT...]: the answer, through jq.
call() {
    curl --silent --show-error --noproxy '*' --max-time 60 "$URL$2" "${@:3}" |
        jq --raw-output --compact-output "$1"
}

as_admin() {
    call "$@" --header "Authorization: Bearer $KEY"
}

summary() {
    echo "$PASSED passed, 0 failed"
}
