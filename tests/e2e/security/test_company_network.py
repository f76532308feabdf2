"""[network] and [proxies]: a real tinyproxy with a password, and servers under a CA of the test's own."""

import base64
import socket
import ssl
import subprocess

import pytest
import trustme

from harness.gateway import Gateway
from harness.model import Model, Reply, click, fill
from harness.shell import Shell
from harness.site import Site
from harness.waiting import wait_until


@pytest.fixture
def proxy(tmp_path):
    """Its URL, and its log."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log, config = tmp_path / "proxy.log", tmp_path / "proxy.conf"
    config.write_text(
        f'Port {port}\nListen 127.0.0.1\nBasicAuth ada lovelace\nLogLevel Info\nLogFile "{log}"\n'
    )
    with subprocess.Popen(["tinyproxy", "-d", "-c", config]) as process:
        try:
            wait_until(
                lambda: log.exists() and "Accepting connections" in log.read_text(), "the proxy listens"
            )
            yield f"http://127.0.0.1:{port}", log
        finally:
            process.kill()


@pytest.fixture
def tls(tmp_path):
    """A context for servers. Its CA is the second of two in ca.pem."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (tmp_path / "ca.pem").write_bytes(trustme.CA().cert_pem.bytes() + authority.cert_pem.bytes())
    return context


def test_the_model_the_browser_and_commands_use_the_proxy_and_the_ca(backend, tmp_path, proxy, tls, site):
    url, log = proxy
    with Model(tls=tls) as model, Site(tls=tls) as secure, Site() as exempt, Site("127.0.0.2") as forbidden:
        settings = {"network.proxy": url, "network.ca_file": str(tmp_path / "ca.pem")}
        settings["network.no_proxy"] = [f"127.0.0.1:{exempt.port}"]
        secrets = {"GLOVEBOX_SECRET_PROXY_CREDENTIALS": "ada:lovelace"}
        with Gateway(tmp_path / "gateway", backend, model, settings, secrets) as gateway:
            for server in (secure, site, exempt):
                model.script(Reply(fill("Name", "Ada"), click("Submit")), "Done.")
                gateway.run("sign up", "completed", url=f"{server.url}/form")
                assert [form["name"] for form in server.submissions] == ["Ada"]
                assert "Proxy-Authorization" not in server.visits[0].headers
            gateway.run(f"go to {forbidden.url}/form", "failed")
            fetch = f"import urllib.request as r; print(r.urlopen('{secure.url}/form').status)"
            shown = Shell(gateway).output(
                f'curl -sf {site.url}/form?curl {secure.url}/form; python3 -c "{fetch}"'
            )
            assert (shown.count("<title>"), shown[-4:]) == (2, "200\n")
        seen = log.read_text()
        assert f"CONNECT 127.0.0.1:{model.port}" in seen
        assert f"CONNECT 127.0.0.1:{secure.port}" in seen
        assert f"POST {site.url}/submit" in seen
        assert f"GET {site.url}/form?curl" in seen
        assert f":{exempt.port}" not in seen
        assert "127.0.0.2" not in seen


def test_without_the_ca_neither_trusts_the_server(tmp_path, tls):
    with Model(tls=tls) as model, Site(tls=tls) as secure:
        with Gateway(tmp_path / "gateway", model=model, settings={"model.max_retries": 0}) as gateway:
            assert "certificate" in gateway.run("hi", "failed")["error"]["message"]
            for display in ("headless", "full"):
                done = gateway.run(f"go to {secure.url}/form", "failed", display=display)
                assert "CERT_AUTHORITY_INVALID" in done["error"]["message"]
                assert "network.ca_file" in done["error"]["message"]
            # The full browser shows a warning, which a person could pass by a link or by typing this.
            gateway.tool(done["session_id"], "browser_click", target="Advanced")
            assert "Proceed" not in gateway.tool_text(done["session_id"], "browser_snapshot")
            gateway.tool(done["session_id"], "browser_press", text="thisisunsafe")
            assert gateway.tool(done["session_id"], "browser_navigate", url=f"{secure.url}/form")["isError"]
        assert model.requests == secure.visits == []


def test_a_proxy_that_wants_a_password_or_is_down_is_named(own_gateway, proxy, site, closed_port):
    for url, words in ((proxy[0], "proxy_credentials"), (f"127.0.0.1:{closed_port}", "proxy did not answer")):
        with own_gateway(settings={"network.proxy": url}) as gateway:
            for scheme in ("http", "https"):
                assert (
                    words
                    in gateway.run(f"go to {scheme}://127.0.0.1:{site.port}/", "failed")["error"]["message"]
                )
    assert site.visits == []


def test_a_session_takes_the_proxy_that_it_names_under_the_same_rules(
    own_gateway, tmp_path, proxy, tls, site, closed_port
):
    url, log = proxy
    settings = {
        "proxies.oslo.url": url,
        "proxies.wrong.url": url,
        "proxies.down.url": f"127.0.0.1:{closed_port}",
    }
    settings |= {"network.ca_file": str(tmp_path / "ca.pem"), "network.no_proxy": ["127.0.0.1"]}
    secrets = {
        "GLOVEBOX_SECRET_OSLO_PROXY_CREDENTIALS": "ada:lovelace",
        "GLOVEBOX_SECRET_WRONG_PROXY_CREDENTIALS": "ada:babbage",
    }
    with (
        own_gateway(settings=settings, environment=secrets) as gateway,
        Site(tls=tls) as secure,
        Site("127.0.0.2") as private,
    ):
        gateway.run(f"go to {site.url}/form?direct", "completed")
        session_id = gateway.run(f"go to {site.url}/form?chosen", "completed", proxy="oslo")["session_id"]

        def failure(address, **fields):
            return gateway.run(f"go to {address}", "failed", **fields)["error"]["message"]

        gateway.run(f"go to {secure.url}/form", "completed", session_id=session_id)
        assert "allow_private" in failure(f"{private.url}/form", session_id=session_id)
        narrowed = {"session_id": session_id, "allowed_domains": [f"127.0.0.1:{secure.port}"]}
        assert "allowed_domains" in failure(f"{site.url}/form?unlisted", **narrowed)
        for name, words in (
            ("wrong", "secret wrong_proxy_credentials"),
            ("down", "[proxies.down] proxy did not answer"),
        ):
            assert words in failure(f"{secure.url}/form?{name}", proxy=name)
        assert '"down", "oslo", "wrong"' in gateway.refusal("POST", "/api/sessions", json={"proxy": "rome"})

        del gateway.settings["proxies.oslo.url"]
        gateway.restart()
        assert "no longer has" in failure(f"{secure.url}/form?gone", session_id=session_id)

        for credentials in ("lovelace", base64.b64encode(b"ada:lovelace").decode()):
            assert credentials not in gateway.log
            assert gateway.files_holding(credentials) == []
    seen = log.read_text()
    assert f"GET {site.url}/form?chosen" in seen
    assert f"CONNECT 127.0.0.1:{secure.port}" in seen
    assert not any(words in seen for words in ("?direct", "?unlisted", "127.0.0.2"))
    assert [visit.path for visit in site.visits_to("/form")] == ["/form?direct", "/form?chosen"]
    assert [visit.path for visit in secure.visits_to("/form")] == ["/form"]
    assert not any("Proxy-Authorization" in visit.headers for visit in site.visits)
