ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
ARG PREBUILT=
WORKDIR /src
COPY scripts scripts
RUN [ -n "$PREBUILT" ] || sh scripts/install-packages build
COPY . .
RUN sh container/build-program glovebox

# The extension's generated files, for users who have no esbuild. `docker compose cp` adds them to a checkout,
# so its sources are left out, and no edit of theirs is overwritten.
FROM ${BASE_IMAGE} AS extension
WORKDIR /src
COPY scripts/install-packages scripts/
COPY scripts/packages/extension.apt scripts/packages/
RUN sh scripts/install-packages extension
COPY scripts scripts
COPY extension/icons/128.png extension/icons/
COPY web web
COPY tsconfig.json .
RUN sh scripts/build-extension

FROM ${BASE_IMAGE} AS gateway
COPY scripts/install-packages /setup/
COPY scripts/packages/gateway.apt /setup/packages/
RUN sh /setup/install-packages gateway && rm -rf /setup /var/lib/apt/lists/* /var/cache/apt \
 && groupadd --gid 65521 glovebox && useradd --uid 65521 --gid glovebox --home-dir /data --no-log-init glovebox \
 && install -d -m 700 -o glovebox -g glovebox /data
COPY container/gateway-entrypoint container/gateway-health container/prepare-replicas /usr/bin/
RUN chmod 755 /usr/bin/gateway-*
COPY --from=extension /src/extension /usr/share/glovebox/generated/extension
COPY --from=build /out/glovebox /usr/bin/
ENV GLOVEBOX_SERVER_LISTEN=0.0.0.0:8787 GLOVEBOX_SERVER_DATA_DIR=/data GLOVEBOX_SANDBOX_BACKEND=docker
EXPOSE 8787
HEALTHCHECK --interval=3s --start-period=60s CMD ["gateway-health"]
ENTRYPOINT ["sh", "/usr/bin/gateway-entrypoint"]
