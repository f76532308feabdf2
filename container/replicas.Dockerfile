# What compose.replicas.yaml runs beside the gateways, from Debian's packages.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS installer
COPY scripts/install-packages /setup/
COPY scripts/packages/database.apt scripts/packages/balancer.apt /setup/packages/

FROM installer AS database
RUN sh /setup/install-packages database && rm -rf /setup /var/lib/apt/lists/* /var/cache/apt \
 && install -d -m 700 -o postgres -g postgres /database
COPY container/database-entrypoint /usr/bin/
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/database/15
STOPSIGNAL SIGINT
HEALTHCHECK --interval=2s --start-period=60s CMD ["pg_isready", "--quiet", "--host", "127.0.0.1"]
ENTRYPOINT ["sh", "/usr/bin/database-entrypoint"]

FROM installer AS balancer
RUN sh /setup/install-packages balancer && rm -rf /setup /var/lib/apt/lists/* /var/cache/apt \
 && rm /etc/nginx/sites-enabled/default && ln -sf /dev/null /var/log/nginx/access.log \
 && ln -sf /dev/stderr /var/log/nginx/error.log && sed -i 's/worker_connections .*/worker_connections 16384;/' /etc/nginx/nginx.conf
ENTRYPOINT ["nginx", "-g", "daemon off; worker_rlimit_nofile 32768;"]
