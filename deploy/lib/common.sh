# shellcheck shell=bash
# What the scripts in deploy/ share. They all run from the root of the repository.

set -euo pipefail
shopt -s inherit_errexit

say() {
    echo "$*" >&2
}

fail() {
    say "error: $*"
    exit 1
}

# need COMMAND: installs the Debian package of that name, unless the command is there.
need() {
    command -v "$1" >/dev/null || scripts/install-packages "$1" >&2
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$1 failed:"$'\n'"$output"
}

# within SECONDS COMMAND...: tries the command until it succeeds or the time is up.
within() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || return 1
        sleep "${POLL_SECONDS:-1}"
    done
}
