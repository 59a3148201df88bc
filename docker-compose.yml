# Three replicas behind a balancer on 127.0.0.1: gRPC on 50051, and HTTP on 8080.
# For five: docker compose up --scale server=5
#
# Neither service depends on the other, so they stop together, and the balancer is still there to
# pass on each search's last cursor.

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Docker's default may be 1,024. This allows two for each of haproxy's `maxconn`, and some to spare.
  ulimits:
    nofile: {soft: 18000, hard: 18000}

services:
  server:
    <<: *confined
    build:
      context: .
      dockerfile: deploy/Dockerfile
      # The Dockerfile's defaults again, since Compose 1 passes an unset argument as empty.
      args:
        RUST_IMAGE: ${RUST_IMAGE:-rust:1.95-bookworm}
        RUNTIME_IMAGE: ${RUNTIME_IMAGE:-debian:bookworm-slim}
    deploy:
      replicas: 3
    environment:
      - CLEW_TOKEN
      - CLEW_HTTP_LISTEN=0.0.0.0:8080
      - CLEW_HTTP_ALLOW_ORIGIN
      # haproxy answers no ping while a reader is paused.
      - CLEW_KEEPALIVE=1h

  balancer:
    <<: *confined
    image: ${HAPROXY_IMAGE:-haproxy:3.4}
    ports:
      - "127.0.0.1:${CLEW_PORT:-50051}:50051"
      - "127.0.0.1:${CLEW_HTTP_PORT:-8080}:8080"
    volumes: ["./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    stop_signal: SIGUSR1
    # With no replica up, Docker would ask the outside world who `server` is.
    dns: 127.0.0.1
