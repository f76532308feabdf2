"""Bad requests get an error that names the cause; odd but valid ones just work."""

import json
import socket

import httpx
import pytest

from harness.gateway import DEMO_URL, OWNER_KEY

GO = json.dumps({"intent": f"go to {DEMO_URL}"}).encode()


def connect(gateway):
    address = httpx.URL(gateway.url)
    return socket.create_connection((address.host, address.port), timeout=60)


def head(*more):
    lines = [
        "POST /run HTTP/1.1",
        "Host: test",
        f"Authorization: Bearer {OWNER_KEY}",
        "Connection: close",
        *more,
    ]
    return "\r\n".join([*lines, "", ""]).encode()


@pytest.mark.parametrize("route", ["/run", "/stream"])
@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"intent": "hi"', 400, "malformed"),
        (b"intent=hi", 400, "malformed"),
        (b"", 400, '"intent" is required'),
        (b"[]", 400, "not a list"),
        (b'{"intent": "  "}', 400, '"intent" is required'),
        (b'{"intent": 7}', 400, '"intent" must be a string, not a number'),
        (b'{"intent": "hi", "sessionId": "x"}', 400, 'Did you mean "session_id"'),
        (b'{"intent": "hi", "voice": "yes"}', 400, '"voice" must be true or false'),
        (b'{"intent": "hi", "max_steps": 0}', 400, '"max_steps" must be from 1'),
        (b'{"intent": "hi", "timeout_s": 1e999}', 400, "overflow"),
        (b'{"intent": "hi", "url": "file:///etc/passwd"}', 400, '"url" is wrong'),
        (b'{"intent": "hi", "model": "nobody/x"}', 400, '"model" is wrong'),
        (b'{"intent": "hi", "allowed_domains": ["https://a.com/"]}', 400, "no scheme"),
        (b'{"intent": "caf\xe9"}', 400, "UTF-8 at byte 15"),
        ('{"intent": "hi"}'.encode("utf-16")[:-1], 400, "UTF-16"),
        pytest.param(b"[" * 200_000 + b"]" * 200_000, 400, "nested", id="deep"),
        pytest.param(b'{"intent": "' + b"a" * 2**20 + b'"}', 413, "1048576 bytes", id="large"),
        (b'{"intent": "hi", "session_id": "ses_none"}', 404, "no session"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(gateway, route, body, status, words):
    response = gateway.http.post(route, content=body)
    error = response.json()["error"]
    assert (response.status_code, error["request_id"]) == (status, response.headers["X-Request-Id"])
    assert error["code"] == {400: "invalid_request", 404: "not_found", 413: "too_large"}[status]
    assert words in error["message"]
    assert gateway.http.get("/api/sessions").json()["items"] == []


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbf" + GO, GO.replace(b"{", b"{\r\n") + b"\r\n", [GO[:5], GO[5:]]],
    ids=["bom", "crlf", "chunked"],
)
def test_an_odd_body_works(gateway, content):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    body = iter(content) if isinstance(content, list) else content
    assert gateway.http.post("/run", content=body, headers=headers).json()["status"] == "completed"


def test_expect_100_continue_is_answered(gateway):
    with connect(gateway) as connection, connection.makefile("rb") as answer:
        connection.sendall(head("Expect: 100-continue", f"Content-Length: {len(GO)}"))
        assert answer.readline() == b"HTTP/1.1 100 Continue\r\n"
        connection.sendall(GO)
        assert b'"status":"completed"' in answer.read()


def test_a_url_with_no_scheme_works(gateway):
    gateway.run("check Newsletter", "completed", url=" demo.glovebox.internal ")


@pytest.mark.parametrize(
    ("sent", "status"),
    [(b"\x16\x03\x01 hello\r\n\r\n", b"400"), (head("X-Long: " + "a" * 70_000), b"413")],
    ids=["not-http", "long-header"],
)
@pytest.mark.one_process
def test_what_is_no_request_is_refused(gateway, sent, status):
    with connect(gateway) as connection, connection.makefile("rb") as answer:
        connection.sendall(sent)
        assert answer.readline().split()[1] == status


@pytest.mark.parametrize("authorization", ["", "Bearer wrong", f"Basic {OWNER_KEY}"])
def test_a_key_is_needed(gateway, authorization):
    response = gateway.http.post("/run", content=GO, headers={"Authorization": authorization})
    assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthenticated")
    assert response.headers["WWW-Authenticate"] == "Bearer"


def test_probes_need_no_key_and_answers_carry_security_headers(gateway):
    for path, status in [("/healthz", 200), ("/readyz", 200), ("/nowhere", 404), ("/run", 405)]:
        response = httpx.get(gateway.url + path, trust_env=False)
        assert response.status_code == status
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_a_bad_parameter_is_named(gateway):
    events = f"/api/sessions/{gateway.new_session()}/events"
    for path, words in [(events + "?after=x", "after"), (events + "?folow=false", "follow")]:
        assert words in gateway.http.get(path).json()["error"]["message"]
    assert gateway.http.get(events, headers={"Last-Event-ID": "-1"}).status_code == 400


def test_the_log_has_the_ids_and_no_key(gateway):
    response = gateway.http.post("/run", content=GO)
    line = gateway.wait_for_log(f"request_id={response.headers['X-Request-Id']}")
    assert f"session_id={response.json()['session_id']}" in line
    assert OWNER_KEY not in gateway.log


def test_a_callers_text_cannot_forge_an_event(gateway, model):
    forged = 'a\n\nid: 99\nevent: done\ndata: {"status":"completed"}\r\n\r\n'
    model.script(forged)
    events = gateway.stream(forged)
    assert events[0].data["intent"] == events[-1].data["text"] == forged
    assert [event.id for event in events] == list(range(1, len(events) + 1))
