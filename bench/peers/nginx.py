"""One nginx hop in front of a loopback server, set up for streaming."""

import socket
import subprocess
import tempfile
from collections.abc import Iterator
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
# The built-in ones are for root alone.
TEMPORARY_PATHS = " ".join(
    f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
)


@contextmanager
def nginx_before(upstream: str) -> Iterator[str]:
    """Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "nginx.conf")
        config.write_text(CONFIG.format(port=port, upstream=upstream, temporary_paths=TEMPORARY_PATHS))
        with subprocess.Popen([NGINX, "-p", folder, "-c", config, "-e", "stderr"], env={}) as process:
            try:
                wait_until(Path(folder, "nginx.pid").exists, "nginx listens")
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()
