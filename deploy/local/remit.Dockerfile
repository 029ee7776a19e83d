# The `runtime` stage of the main Dockerfile, with a binary that was built on the host.
ARG RUNTIME_IMAGE
FROM ${RUNTIME_IMAGE}
COPY remit /usr/local/bin/
# Without them no HTTP client can be built, so a webhook or collector URL would stop the program.
COPY ca-certificates.crt /etc/ssl/certs/
