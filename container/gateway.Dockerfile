ARG BASE_IMAGE=debian:bookworm-slim

# gateway.Dockerfile and sandbox.Dockerfile have this same stage, so the builder runs it once for both images.
FROM ${BASE_IMAGE} AS build
WORKDIR /src
ARG PREBUILT=
COPY scripts/install-packages /setup/
COPY scripts/packages/build.apt /setup/packages/
RUN [ -n "$PREBUILT" ] || DPKG_FORCE=unsafe-io sh /setup/install-packages build
COPY . .
ARG IMAGES=
RUN sh container/build-program ${IMAGES:-gateway sandbox}

FROM ${BASE_IMAGE} AS gateway
COPY scripts/install-packages /setup/
COPY scripts/packages/gateway.apt /setup/packages/
RUN DPKG_FORCE=unsafe-io sh /setup/install-packages gateway && rm -rf /setup /var/lib/apt/lists/* /var/cache/apt \
 && groupadd --gid 65521 glovebox && useradd --uid 65521 --gid glovebox --home-dir /data --no-log-init glovebox \
 && install -d -m 700 -o glovebox -g glovebox /data
COPY container/gateway-entrypoint container/gateway-health container/prepare-replicas /usr/bin/
RUN chmod 755 /usr/bin/gateway-*
ENV GLOVEBOX_SERVER_LISTEN=0.0.0.0:8787 GLOVEBOX_SERVER_DATA_DIR=/data GLOVEBOX_SANDBOX_BACKEND=docker
EXPOSE 8787
HEALTHCHECK --interval=3s --start-period=60s CMD ["gateway-health"]
ENTRYPOINT ["sh", "/usr/bin/gateway-entrypoint"]
COPY --from=build /out/gateway/ /usr/
