"""One nginx hop in front of a loopback server, for streamed HTTP or for plain bytes."""

import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.waiting import wait_until

NGINX = "/usr/sbin/nginx"
CONFIG = """
daemon off;
worker_processes 1;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  tcp_nodelay on;
  {temporary_paths}
  server {{
    listen 127.0.0.1:{port};
    location / {{
      proxy_pass {upstream};
      proxy_http_version 1.1;
      proxy_buffering off;
    }}
  }}
}}
"""
STREAM_CONFIG = """
load_module /usr/lib/nginx/modules/ngx_stream_module.so;
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 16384; }}
stream {{
  proxy_buffer_size {buffer_kib}k;
  {servers}
}}
"""
STREAM_SERVER = "server {{ listen unix:{folder}/{name} backlog=4096; proxy_pass 127.0.0.1:{port}; }}"
# The built-in ones are for root alone.
TEMPORARY_PATHS = " ".join(
    f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
)


@contextmanager
def running_nginx(config_in: Callable[[str], str]) -> Iterator[tuple[str, int]]:
    """Yields its folder, which the config may name, and its process id."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "nginx.conf")
        config.write_text(config_in(folder))
        with subprocess.Popen([NGINX, "-p", folder, "-c", config, "-e", "stderr"], env={}) as process:
            try:
                wait_until(Path(folder, "nginx.pid").exists, "nginx listens")
                yield folder, process.pid
            finally:
                process.terminate()


@contextmanager
def nginx_before(upstream: str) -> Iterator[str]:
    """Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running_nginx(
        lambda _: CONFIG.format(port=port, upstream=upstream, temporary_paths=TEMPORARY_PATHS)
    ):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def nginx_stream_before(buffer_kib: int = 16, **ports: int) -> Iterator[tuple[str, int]]:
    """Yields a folder with a Unix socket for each named port, and the id of nginx's one process."""

    def config_in(folder: str) -> str:
        servers = (STREAM_SERVER.format(folder=folder, name=name, port=port) for name, port in ports.items())
        return STREAM_CONFIG.format(buffer_kib=buffer_kib, servers=" ".join(servers))

    with running_nginx(config_in) as running:
        yield running
