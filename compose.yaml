name: glovebox

x-build-arguments: &build-arguments
  BASE_IMAGE: ${BASE_IMAGE:-debian:bookworm-slim}
  PREBUILT: ${PREBUILT:-}

services:
  gateway:
    image: glovebox-gateway:${IMAGE_TAG:-0.1.0}
    pull_policy: build
    build:
      context: .
      dockerfile: container/gateway.Dockerfile
      args: *build-arguments
    depends_on:
      sandbox-image:
        condition: service_completed_successfully
    ports:
      - ${PUBLISH:-127.0.0.1:8787}:8787
    environment:
      GLOVEBOX_SANDBOX_IMAGE: glovebox-sandbox:${IMAGE_TAG:-0.1.0}
      GLOVEBOX_EGRESS_LOCALHOST: host.docker.internal
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - data:/data
      - ./secrets:/run/secrets:ro
      - ./config:/etc/glovebox:ro
      # Sandboxes are the gateway's siblings. Whoever holds this socket controls the host.
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    read_only: true
    tmpfs:
      - /run/glovebox
      - /tmp
    cap_drop: [ALL]
    # For the entrypoint, which gives them up before the gateway starts.
    cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETUID]
    security_opt:
      - no-new-privileges:true
      # Under SELinux, a container may otherwise open neither the engine's socket nor the checkout's files.
      - label=disable
    healthcheck:
      test: [CMD, gateway-health]
      interval: 5s
      timeout: 10s
      start_period: 60s
    logging:
      driver: local
    stop_grace_period: 30s
    restart: unless-stopped

  # Builds the image that the gateway starts its sandboxes from, and exits.
  sandbox-image:
    image: glovebox-sandbox:${IMAGE_TAG:-0.1.0}
    pull_policy: build
    build:
      context: .
      dockerfile: container/sandbox.Dockerfile
      target: ${SANDBOX_TARGET:-sandbox}
      args: *build-arguments
    entrypoint: ["true"]
    network_mode: none
    restart: "no"

volumes:
  data:
