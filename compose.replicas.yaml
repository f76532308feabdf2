# Two gateways, PostgreSQL and a balancer: docker compose -f compose.replicas.yaml up
name: glovebox-replicas

x-build: &build
  context: .
  dockerfile: container/replicas.Dockerfile
  args:
    BASE_IMAGE: ${BASE_IMAGE:-debian:bookworm-slim}

x-gateway: &gateway
  extends: { file: compose.yaml, service: gateway }
  depends_on:
    database: { condition: service_healthy }
  environment:
    GLOVEBOX_STORAGE_POSTGRES: postgresql://glovebox@database/glovebox
    GLOVEBOX_STORAGE_FILES_DIR: /files
    # Only the balancer and the other replica can reach a gateway.
    GLOVEBOX_SERVER_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  networks:
    default:
      aliases: [gateways]
  stop_grace_period: 45s

services:
  balancer:
    image: glovebox-balancer:${IMAGE_TAG:-0.1.0}
    pull_policy: build
    build: { <<: *build, target: balancer }
    depends_on:
      gateway-1: { condition: service_healthy }
      gateway-2: { condition: service_healthy }
    ports:
      - ${PUBLISH:-127.0.0.1:8787}:8787
    volumes:
      # Under SELinux, z lets containers read this one file.
      - ./deploy/replicas/nginx.conf:/etc/nginx/conf.d/glovebox.conf:ro,z
    restart: unless-stopped

  gateway-1:
    <<: *gateway
    ports: !reset []
    build: !reset null
    pull_policy: never
    volumes:
      - data-1:/data
      - files:/files
      - shared-secrets:/run/shared-secrets:ro

  gateway-2:
    <<: *gateway
    ports: !reset []
    build: !reset null
    pull_policy: never
    volumes:
      - data-2:/data
      - files:/files
      - shared-secrets:/run/shared-secrets:ro

  database:
    image: glovebox-database:${IMAGE_TAG:-0.1.0}
    pull_policy: build
    build: { <<: *build, target: database }
    depends_on:
      prepare: { condition: service_completed_successfully }
    volumes:
      - database:/database
      - shared-secrets:/run/shared-secrets:ro
    restart: unless-stopped

  # Builds the gateway's image, makes the secrets that the replicas share, and exits.
  prepare:
    image: glovebox-gateway:${IMAGE_TAG:-0.1.0}
    pull_policy: build
    build:
      context: .
      dockerfile: container/gateway.Dockerfile
      args:
        BASE_IMAGE: ${BASE_IMAGE:-debian:bookworm-slim}
        PREBUILT: ${PREBUILT:-}
    entrypoint: [sh, /usr/bin/prepare-replicas]
    network_mode: none
    volumes:
      - files:/files
      - shared-secrets:/run/shared-secrets

  sandbox-image:
    extends: { file: compose.yaml, service: sandbox-image }

volumes:
  data-1:
  data-2:
  database:
  files:
  shared-secrets:
