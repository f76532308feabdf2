"""TLS in the gateway, and the example configs in a real nginx and a real Caddy."""

import copy
import os
import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from console.driving import chromium, console_at
from harness.gateway import DEMO_URL, ROOT, take_until
from harness.model import Reply
from harness.stores import free_ports
from harness.waiting import wait_until
from harness.watcher import Watcher
from operating.certificates import Authority


def adapted(name, changes):
    text = (ROOT / "deploy" / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def nginx_command(folder, port, upstream):
    live = "/etc/letsencrypt/live/example.com"
    changes = {
        "443": f"127.0.0.1:{port}",
        f"{live}/fullchain.pem": f"{folder}/tls.crt",
        f"{live}/privkey.pem": f"{folder}/tls.key",
    }
    site = adapted("nginx.conf", changes | {"127.0.0.1:8787": upstream})
    scratch = "".join(
        f"{use}_temp_path {folder}/{use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {scratch}\n{site}}}"
    )
    return ["/usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf"]


def caddy_command(folder, port, upstream):
    own = f"localhost:{port} {{\nbind 127.0.0.1\ntls {folder}/tls.crt {folder}/tls.key"
    site = adapted("Caddyfile", {"example.com {": own, "127.0.0.1:8787": upstream})
    (folder / "Caddyfile").write_text(f"{{\nadmin off\nauto_https off\n}}\n{site}")
    return ["/usr/bin/caddy", "run", "--config", folder / "Caddyfile"]


@contextmanager
def proxy_in_front(command, port, folder):
    def listens():
        assert process.poll() is None, (folder / "proxy.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with open(folder / "proxy.log", "w") as log:
        process = subprocess.Popen(command, env={"HOME": str(folder)}, stdout=log, stderr=log)
    try:
        wait_until(listens, "the proxy listens")
        yield
    finally:
        process.kill()
        process.wait()


@pytest.fixture(params=["nginx", "caddy", "itself"])
def published(request, own_gateway, tmp_path):
    """The gateway as it is seen at https://localhost:PORT/glovebox, with the `trust` for a WebSocket."""
    authority, port = Authority(), free_ports(1)[0]
    url = f"https://localhost:{port}/glovebox"
    gateway = own_gateway(settings={"server.public_url": url + "/", "server.trusted_proxies": ["127.0.0.1"]})
    authority.issue(gateway.secrets_dir)

    def from_outside():
        outside = copy.copy(gateway)
        outside.url, outside.trust = url, authority.socket_trust
        outside.http = httpx.Client(
            base_url=url, headers=gateway.http.headers, verify=authority.trust, trust_env=False, timeout=60
        )
        return outside

    if request.param == "itself":
        gateway.settings |= {
            "server.listen": f"127.0.0.1:{port}",
            "server.tls_certificate": "tls.crt",
            "server.tls_key": "tls.key",
        }
        with gateway:
            yield from_outside()
        return
    with gateway:
        make_command = nginx_command if request.param == "nginx" else caddy_command
        with proxy_in_front(
            make_command(gateway.secrets_dir, port, gateway.url.removeprefix("http://")), port, tmp_path
        ):
            yield from_outside()


def test_streams_sockets_files_and_links_work(published, model):
    held = Reply("These words come before the end.", "The end.", fault="stall")
    model.script(held)
    with published.streaming("hi", url=DEMO_URL) as events:
        session_id = take_until(events, "text")[0].data["session_id"]
        with Watcher(published.url, session_id, ssl=published.trust) as person:
            person.receive("frame")
            person.take_over()
            person.send("text", text="a long paste " * 4000)
            person.hand_back()
        held.release.set()
        assert list(events)[-1].data["status"] == "completed"

    large = os.urandom(5 * 1024 * 1024)
    published.http.put(f"/api/sessions/{session_id}/files/large", content=large).raise_for_status()
    assert published.http.get(f"/api/sessions/{session_id}/files/large").content == large
    made = published.http.post("/api/sessions")
    assert made.headers["Location"] == f"{published.url}/api/sessions/{made.json()['session_id']}"
    assert published.http.get("/openapi.json").json()["servers"] == [{"url": published.url}]
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    greeted = published.http.post(
        "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    )
    assert "tools" in greeted.json()["result"]["capabilities"]


def test_the_console_works(published, tmp_path):
    with chromium(tmp_path) as browser, console_at(browser, published.url, ignore_https_errors=True) as page:
        page.get_by_role("button", name="Run the sample").click()
        expect(page.locator(".usage")).to_contain_text("completed")
        expect(page.locator("canvas")).to_be_visible()
        assert page.url.startswith(f"{published.url}/#/sessions/")


def test_a_proxy_may_take_the_base_path_off(own_gateway):
    with own_gateway(settings={"server.base_path": "tools/gbx/"}) as gateway:
        for path in ("/api/sessions", "/tools/gbx/api/sessions"):
            assert gateway.http.post(path).headers["Location"].startswith("/tools/gbx/api/sessions/ses_")
        assert gateway.http.get("/tools/gbxapi/sessions").status_code == 404
        assert gateway.http.get("/tools/gbx").headers["Location"] == "/tools/gbx/"
