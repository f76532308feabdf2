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

FROM ${BASE_IMAGE} AS system
# Before the packages, as each step costs time by the size of the image.
ENV GLOVEBOX_CHROMIUM=/usr/lib/chromium/chromium-headless-shell GLOVEBOX_FULL_CHROMIUM=/usr/lib/chromium/chromium HOME=/tmp
WORKDIR /tmp
ENTRYPOINT ["/usr/bin/glovebox-agent"]
COPY scripts/install-packages /setup/
COPY scripts/packages/sandbox.apt /setup/packages/
# The font cache notes its folders' times, and a layer keeps only whole seconds, and only of what it made. With
# a stale cache, each Chromium would read every font as it starts.
RUN DPKG_FORCE=unsafe-io sh /setup/install-packages sandbox && rm -rf /setup /var/lib/apt/lists/* /var/cache/apt \
 && find /usr/share/fonts /usr/local/share/fonts -type d -exec touch -d 2020-01-01 {} + \
 && groupadd --gid 65520 agent && useradd --uid 65520 --gid agent --home-dir /tmp --no-log-init agent
# In a Pod, root owns /workspace itself.
RUN fc-cache --system-only --really-force && git config --system safe.directory /workspace
USER agent

# The programs come last in each image, so that a new build replaces one small layer.
FROM system AS sandbox
COPY --from=build /out/sandbox/ /usr/

FROM ${BASE_IMAGE} AS downloader
COPY scripts/install-packages scripts/install-engine /setup/
COPY scripts/packages/pip.apt /setup/packages/
RUN sh /setup/install-packages pip

FROM downloader AS claude-code-download
RUN sh /setup/install-engine claude-code /out

# The same sandbox, for engine = "claude-code" too.
FROM system AS with-claude-code
COPY --from=claude-code-download /out/claude /opt/claude
ENV GLOVEBOX_CLAUDE_CODE=/opt/claude

FROM with-claude-code AS claude-code
COPY --from=build /out/sandbox/ /usr/

FROM downloader AS codex-download
RUN sh /setup/install-engine codex /out

# For "claude-code" and "codex".
FROM with-claude-code AS engines
COPY --from=codex-download /out/codex /opt/codex
ENV GLOVEBOX_CODEX=/opt/codex
COPY --from=build /out/sandbox/ /usr/

# For "codex" alone.
FROM system AS codex
COPY --from=codex-download /out/codex /opt/codex
ENV GLOVEBOX_CODEX=/opt/codex
COPY --from=build /out/sandbox/ /usr/
