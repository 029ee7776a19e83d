# The `runtime` stage of the main Dockerfile, with a binary that was built on the host.
ARG RUNTIME_IMAGE
FROM ${RUNTIME_IMAGE}
COPY remit /usr/local/bin/
