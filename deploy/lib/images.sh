# shellcheck shell=bash
# Builds the images. Where a public base image cannot be had, one is made from Debian's packages.

LOCAL_BASE=remit-local-debian
LOCAL_POSTGRES=remit-local-postgres

# obtainable IMAGE: whether the engine has it or can pull it.
obtainable() {
    docker image inspect "$1" &>/dev/null && return
    [[ $(setting REMIT_PULL true) == true ]] || return 1
    say "Pulling $1"
    docker pull --quiet "$1" >/dev/null && return
    export REMIT_PULL=false
    return 1
}

# choose SETTING PUBLIC LOCAL: sets SETTING to the user's image, or else PUBLIC, or else LOCAL.
choose() {
    local image
    image=$(setting "$1" "$2")
    if [[ $image != "$3" ]] && ! obtainable "$image"; then
        [[ $image == "$2" ]] || fail "$1=$image can be neither found nor pulled"
        say "$image can be neither found nor pulled: using ${3:-cargo on this host} instead"
        image=$3
    fi
    export "$1=$image"
}

# The host's own release and apt sources, so that a binary built here runs in it.
build_local_base() {
    docker image inspect "$LOCAL_BASE" &>/dev/null && return
    grep -qsx ID=debian /etc/os-release || fail "local base images need a Debian host"
    need mmdebstrap
    say "Building $LOCAL_BASE from Debian's packages (once)"
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # These are apt's placeholders.
    apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' |
        grep -E " $release(-updates|-security)? main$" | sort -u >"$WORK/sources.list"
    apt-config dump Acquire::{Check-Date,Check-Valid-Until,http::Proxy,https::Proxy} >"$WORK/apt.conf"
    quietly mmdebstrap --variant=apt --include=ca-certificates --aptopt="$WORK/apt.conf" \
        "$release" "$WORK/base.tar" "$WORK/sources.list"
    quietly docker import --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
        "$WORK/base.tar" "$LOCAL_BASE"
}

build_postgres() {
    choose POSTGRES_IMAGE postgres:15-bookworm "$LOCAL_POSTGRES"
    if [[ $POSTGRES_IMAGE == "$LOCAL_POSTGRES" ]]; then
        build_local_base
        say "Building $LOCAL_POSTGRES"
        quietly docker build --tag "$LOCAL_POSTGRES" --build-arg BASE_IMAGE="$LOCAL_BASE" \
            --file deploy/local/postgres.Dockerfile deploy/local
    fi
    # Data stays with the image that made it, since another may sort text differently.
    remember POSTGRES_IMAGE "$POSTGRES_IMAGE"
    if uses patroni; then
        say "Building the Patroni image"
        quietly docker build --tag "$(setting PATRONI_IMAGE remit-patroni)" \
            --build-arg POSTGRES_IMAGE deploy/patroni
    fi
}

# package_binary FILE IMAGE
package_binary() {
    [[ -x $1 ]] || fail "$1 is not a program"
    say "Building $2 from $1"
    mkdir "$WORK/context"
    cp "$1" "$WORK/context/remit"
    cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$WORK/context/ca-certificates.crt" ||
        fail "the image needs this host's CA certificates: name their file in SSL_CERT_FILE"
    cp deploy/local/remit.Dockerfile "$WORK/context/Dockerfile"
    quietly docker build --tag remit-runtime --target runtime --build-arg BASE_IMAGE - <Dockerfile
    quietly docker build --tag "$2" --build-arg RUNTIME_IMAGE=remit-runtime "$WORK/context"
    # A binary from a newer system than the base image fails here, with the reason.
    quietly docker run --rm --network none "$2" --version
}

build_remit() {
    local image binary
    image=$(setting REMIT_IMAGE remit)
    binary=$(setting REMIT_BINARY)
    choose BASE_IMAGE debian:bookworm-slim "$LOCAL_BASE"
    [[ $BASE_IMAGE != "$LOCAL_BASE" ]] || build_local_base
    if [[ -z $binary ]]; then
        choose RUST_IMAGE rust:1.95-bookworm ""
        if [[ -n $RUST_IMAGE ]]; then
            docker build --tag "$image" --build-arg BASE_IMAGE --build-arg RUST_IMAGE .
            return
        fi
        "${CARGO:-cargo}" build --release --locked --workspace --bin remit
        binary=${CARGO_TARGET_DIR:-target}/release/remit
    fi
    package_binary "$binary" "$image"
}

build_images() {
    build_postgres
    build_remit
}
