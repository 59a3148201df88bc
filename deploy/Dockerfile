# The server, with the command line for its health check. Build it from the repository's root.
ARG RUST_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p solver-server -p solver-cli \
    && mv target/release/clew target/release/clew-server /usr/local/bin/ \
    && rm -r target

FROM ${RUNTIME_IMAGE}
COPY --from=build /usr/local/bin/clew /usr/local/bin/clew-server /usr/local/bin/
USER 65532:65532
ENV CLEW_LISTEN=0.0.0.0:50051
# The second is for CLEW_HTTP_LISTEN=0.0.0.0:8080.
EXPOSE 50051 8080
HEALTHCHECK --interval=5s --timeout=6s --start-period=5s CMD ["clew", "health"]
ENTRYPOINT ["clew-server"]
