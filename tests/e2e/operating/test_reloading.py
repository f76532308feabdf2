"""SIGHUP, and the gateway's own TLS."""

import os
import pty
import socket
import ssl

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from harness.gateway import OWNER_KEY, read_events, take_until
from harness.model import Reply
from harness.waiting import wait_until
from harness.watcher import Watcher
from operating.certificates import Authority

NEW_OWNER_KEY = "gbx_another_made_up_owner_key_9876543210"


@pytest.fixture
def secure(own_gateway):
    gateway = own_gateway(settings={"server.tls_certificate": "tls.crt", "server.tls_key": "tls.key"})
    gateway.authority = Authority()
    gateway.authority.issue(gateway.secrets_dir)
    return gateway


def is_trusted_by(authority, gateway):
    try:
        return httpx.get(f"{gateway.url}/healthz", verify=authority.trust, trust_env=False).is_success
    except httpx.ConnectError:
        return False


def test_keys_and_the_certificate_rotate_under_an_open_stream(secure, model, monkeypatch):
    held = Reply("Before,", " and after.", fault="stall")
    model.script(held, "With the new key.")
    with secure as gateway, gateway.new_key().streaming("hi") as events:
        take_until(events, "text")
        token = gateway.new_token("user")
        renewed = Authority()
        renewed.issue(gateway.secrets_dir)
        monkeypatch.setattr(model, "key", "sk-ant-another-made-up-key")
        for name, value in [
            ("anthropic_api_key", model.key),
            ("owner_key", NEW_OWNER_KEY),
            ("jwt_secret", NEW_OWNER_KEY),
        ]:
            (gateway.secrets_dir / name).write_text(value)
        assert (is_trusted_by(gateway.authority, gateway), is_trusted_by(renewed, gateway)) == (True, False)

        assert "owner_key, jwt_secret, anthropic_api_key" in gateway.reload()
        assert (is_trusted_by(gateway.authority, gateway), is_trusted_by(renewed, gateway)) == (False, True)
        assert [old.http.get("/api/me").status_code for old in (gateway, token)] == [401, 401]
        assert gateway.acting_as(NEW_OWNER_KEY).run("hi")["text"] == "With the new key."
        held.release.set()
        assert list(events)[-1].data["status"] == "completed"
    assert model.key not in gateway.log


@pytest.mark.parametrize("secret", ["owner_key", "jwt_secret"])
def test_streams_and_sockets_end_with_the_secret_that_opened_them(own_gateway, model, secret):
    held = Reply("Before,", " and after.", fault="stall")
    model.script(held)
    with own_gateway() as gateway:
        owner, user = gateway.acting_as(OWNER_KEY), gateway.new_token("user")
        old, other = (owner, user) if secret == "owner_key" else (user, owner)
        turn = user.begin("hi")
        path = f"/api/sessions/{turn['session_id']}/events"
        with (
            old.http.stream("GET", path) as ending,
            other.http.stream("GET", path) as lasting,
            Watcher(gateway.url, turn["session_id"], old.credential) as watcher,
        ):
            assert held.reached_fault.wait(60)
            watcher.receive("status")
            (gateway.secrets_dir / secret).write_text(NEW_OWNER_KEY)
            gateway.reload()
            assert ending.read().endswith(b": the key or token is no longer valid\n\n")
            with pytest.raises(ConnectionClosed):
                watcher.receive()
            held.release.set()
            assert take_until(read_events(lasting), "done")[-1].data["status"] == "completed"
        now = gateway.acting_as(NEW_OWNER_KEY if secret == "owner_key" else OWNER_KEY)
        assert now.new_token("user").events(turn["session_id"])[-1].name == "done"
        gateway.http = now.http


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("tls.key", "not a key", "not a PEM private key"),
        ("tls.crt", Authority().root.cert_pem.bytes().decode(), "not that of the file's first certificate"),
        ("jwt_secret", "short", "too weak"),
        ("storage_key", NEW_OWNER_KEY, "only the old one opens"),
    ],
    ids=["key", "certificate", "weak", "storage"],
)
def test_one_bad_file_changes_nothing(secure, name, value, words):
    with secure as gateway:
        (gateway.secrets_dir / "owner_key").write_text(NEW_OWNER_KEY)
        (gateway.secrets_dir / name).write_text(value)
        assert words in gateway.reload()
        assert is_trusted_by(gateway.authority, gateway)
        assert "glovebox_last_reload_successful 0" in gateway.http.get("/metrics").text


def test_a_first_model_key_needs_no_restart(own_gateway, model):
    model.script("Hello.")
    with own_gateway(has_model=False, settings={"providers.anthropic.url": model.url}) as gateway:
        assert gateway.run("hi")["error"]["code"] == "no_model_key"
        (gateway.secrets_dir / "anthropic_api_key").write_text(model.key)
        gateway.reload()
        gateway.run("hi", "completed")


def test_clients_that_do_not_speak_tls_hold_nobody_up(secure):
    with secure as gateway:
        address = ("127.0.0.1", int(gateway.url.split(":")[-1]))
        plain = httpx.get(gateway.url.replace("https", "http"), trust_env=False)
        assert (plain.status_code, plain.text) == (400, "This port speaks TLS. Use https:// in the URL.\n")
        with socket.create_connection(address) as stalled, socket.create_connection(address) as garbled:
            stalled.sendall(b"\x16\x03\x01\x02\x00\x01")
            garbled.sendall(os.urandom(500))
            assert is_trusted_by(gateway.authority, gateway)
        gateway.authority.trust.maximum_version = ssl.TLSVersion.TLSv1_2
        assert is_trusted_by(gateway.authority, gateway)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_closing_its_terminal_still_ends_the_gateway(own_gateway):
    gateway = own_gateway()
    config = gateway.write_config()
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(
            "/usr/bin/env",
            ["env", "--default-signal=HUP", gateway.program, "serve", "--config", config],
            gateway.environment,
        )
    printed = b""
    while b"listening on" not in printed:
        printed += os.read(terminal, 4096)
    os.close(terminal)
    assert wait_until(lambda: (ended := os.waitpid(pid, os.WNOHANG))[0] and ended, "it ends") == (pid, 0)
