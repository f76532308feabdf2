"""The public port: origins, slow and endless clients, and the audit trail."""

import socket
from contextlib import ExitStack

import httpx
import pytest

from harness.gateway import DEMO_URL, OWNER_KEY

APP = "https://app.example.com"
POST = f"POST /run HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {OWNER_KEY}\r\n"


def connect(gateway, first=""):
    connection = socket.create_connection(("127.0.0.1", httpx.URL(gateway.url).port), timeout=60)
    connection.sendall(first.encode())
    return connection


def answer_on(connection):
    with connection, connection.makefile("rb") as answer:
        return answer.read().decode()


def test_cors_is_for_the_listed_origins_on_errors_and_streams_too(own_gateway):
    with own_gateway(settings={"server.allowed_origins": [APP]}) as gateway:
        for origin in (APP, APP + ".evil.test", "null"):
            page, anonymous = (gateway.acting_as(key, Origin=origin).http for key in (OWNER_KEY, None))
            preflight = anonymous.options("/stream", headers={"Access-Control-Request-Method": "POST"})
            upgrade = page.get("/healthz", headers={"Upgrade": "websocket", "Connection": "upgrade"})
            assert (preflight.status_code, upgrade.status_code) == (
                (204, 200) if origin == APP else (403, 403)
            )
            stream = page.post("/stream", json={"intent": f"go to {DEMO_URL}"})
            for response in (preflight, stream, anonymous.post("/run"), page.post("/run"), page.get("/none")):
                assert response.headers.get("Access-Control-Allow-Origin") == (APP if origin == APP else None)
                assert response.headers["Vary"] == "Origin"


@pytest.mark.one_process
def test_slow_heads_and_bodies_get_408_while_others_are_served(gateway):
    silent, head, body = (
        connect(gateway, first) for first in ("", POST, POST + "Content-Length: 99\r\n\r\n{")
    )
    gateway.run(f"go to {DEMO_URL}", "completed")
    assert answer_on(silent) == ""
    for connection in (head, body):
        answer = answer_on(connection)
        assert answer.startswith("HTTP/1.1 408")
        assert "10 s" in answer


@pytest.mark.one_process
def test_endless_heads_and_bodies_are_cut_at_their_limits(gateway):
    assert "65536 bytes" in answer_on(connect(gateway, POST + "X-More: more\r\n" * 9000))
    chunks = f"400\r\n{' ' * 1024}\r\n" * 1100
    assert "1048576 bytes" in answer_on(connect(gateway, f"{POST}Transfer-Encoding: chunked\r\n\r\n{chunks}"))


def test_idle_connections_cannot_keep_callers_out_and_busy_ones_are_limited(own_gateway):
    with own_gateway(settings={"server.max_connections": 8}) as gateway, ExitStack() as held:
        idle = [held.enter_context(connect(gateway, "GET /")) for _ in range(10)]
        path = f"/api/sessions/{gateway.new_session()}/events"
        assert "8 connections are open" in answer_on(idle[0])
        for _ in range(8):
            assert held.enter_context(gateway.http.stream("GET", path)).status_code == 200
        assert answer_on(connect(gateway)).startswith("HTTP/1.1 503")


def test_the_audit_trail_is_paged_attributed_and_bounded_by_kind(own_gateway, site):
    with own_gateway(settings={"limits.audit_entries": 3}) as gateway:
        key = gateway.new_key(["intent", "sandbox", "tokens"])
        user = key.new_token("ada")
        session_id = user.run(f"go to {site.url}/", "failed")["session_id"]
        refused = user.http.get("/api/keys")
        gateway.http.post(f"/api/keys/{key.key_id}/rotate")
        gateway.http.delete(f"/api/keys/{key.key_id}")
        for _ in range(100):
            key.http.get("/api/sessions")
        gateway.restart()

        entries, cursor = [], ""
        while cursor is not None:
            page = gateway.http.get("/api/audit", params={"limit": 2, "cursor": cursor}).json()
            entries, cursor = entries + page["items"], page["next_cursor"]
        kinds = ["key_created", "token_issued", "host_blocked", "refused", "key_rotated", "key_revoked"]
        assert [entry["kind"] for entry in reversed(entries)] == kinds + ["sign_in_failed"] * 3
        by_kind = {entry["kind"]: entry for entry in entries}
        assert (
            by_kind["host_blocked"].items()
            >= {"key_id": key.key_id, "subject": "ada", "session_id": session_id}.items()
        )
        assert by_kind["refused"]["request_id"] == refused.headers["X-Request-Id"]
