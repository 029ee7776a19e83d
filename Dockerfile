# One image holds all five programs: `remit serve gateway`, `remit serve payment-svc` and so on.
ARG BASE_IMAGE=debian:bookworm-slim
ARG RUST_IMAGE=rust:1.95-bookworm

# Everything but the binary. deploy/local/remit.Dockerfile adds one built on the host instead.
FROM ${BASE_IMAGE} AS runtime
USER 10001:10001
ENTRYPOINT ["remit"]
CMD ["--help"]

FROM ${RUST_IMAGE} AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin remit && mv target/release/remit /remit && rm -r target

FROM runtime
COPY --from=build /remit /usr/local/bin/
# Last, since the classic builder fails on a COPY that follows one which changed nothing.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
