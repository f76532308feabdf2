ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
ARG PREBUILT=
WORKDIR /src
COPY scripts scripts
RUN [ -n "$PREBUILT" ] || sh scripts/install-packages build
COPY . .
RUN sh container/build-program glovebox-agent

FROM ${BASE_IMAGE} AS sandbox
COPY scripts/install-packages /setup/
COPY scripts/packages/sandbox.apt /setup/packages/
RUN sh /setup/install-packages sandbox && rm -rf /setup /var/lib/apt/lists/* /var/cache/apt \
 && groupadd --gid 65520 agent && useradd --uid 65520 --gid agent --home-dir /tmp --no-log-init agent
COPY --from=build /out/glovebox-agent /usr/bin/
ENV GLOVEBOX_CHROMIUM=/usr/lib/chromium/chromium-headless-shell HOME=/tmp
USER agent
WORKDIR /tmp
ENTRYPOINT ["/usr/bin/glovebox-agent"]
