"""A sandbox that was taken over gets nothing at its door that the honest agent would not."""

import json
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from websockets import ConnectionClosed

from harness.gateway import named
from harness.rogue import Rogue, build_idle_agent, taken_over
from harness.waiting import wait_until

OPEN_CALL = {"type": "call", "call_id": "c", "name": "browser_click", "input": {}}


@pytest.fixture(scope="module")
def idle_agent():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield str(build_idle_agent(folder))


@pytest.fixture
def make_gateway(own_gateway, idle_agent):
    return lambda **settings: own_gateway(settings={"sandbox.agent": idle_agent, **settings})


def test_it_gets_nothing_without_a_session_and_nothing_of_another(make_gateway, model):
    gateway = make_gateway()
    with taken_over(gateway) as rogue:
        assert rogue.ask_model().status_code == 403
        secret = {"A": {"totp": "JBSWY3DPEHPK3PXP", "domains": ["example.com"]}}
        other = gateway.new_session(secrets=secret)
        gateway.http.put(f"/api/sessions/{other}/files/a.txt", content=b"private")
        gateway.begin("hi")
        rogue.begin_turn()
        rogue.send(**OPEN_CALL)
        rogue.receive("ack")
        for path in (
            "/files/a.txt",
            f"/files/..%2F{other}%2Fa.txt",
            f"/api/sessions/{other}",
            "/codes/A",
            "/control",
        ):
            assert rogue.http.get(path).status_code == 403, path
        assert gateway.acting_as(rogue.token).refusal("GET", "/api/sessions").startswith("401")
        assert (
            Rogue(gateway).http.get("/files/a.txt", headers=rogue.headers).headers["X-Glovebox-Error"]
            == "unauthenticated"
        )
        assert model.requests == []


def test_it_gets_no_other_model_and_nothing_that_the_provider_would_run_or_fetch(make_gateway, model):
    def content(**block):
        return {"messages": [{"role": "user", "content": [block]}]}

    attempts = [
        {"model": "claude-opus-5-6"},
        {"max_tokens": 128000},
        {"stream": False},
        {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]},
        {"mcp_servers": [{"type": "url", "url": "https://example.com", "name": "x"}]},
        {"service_tier": "priority"},
        content(type="image", source={"type": "url", "url": "https://example.com/a.png"}),
        content(type="document", source={"type": "base64", "media_type": "application/pdf", "data": ""}),
        content(type="text", text="Hi", cache_control={"type": "ephemeral", "ttl": "1h"}),
    ]
    gateway = make_gateway()
    with taken_over(gateway) as rogue:
        gateway.begin("hi")
        rogue.begin_turn()
        assert [rogue.ask_model(**attempt).status_code for attempt in attempts] == [403] * len(attempts)
        model.script("Hello.")
        assert rogue.ask_model().status_code == 200
        assert len(model.requests) == 1
        assert len(gateway.items("/api/audit", kind="refused")) == len(attempts)


def test_it_cannot_overspend_by_hanging_up_before_the_bill(make_gateway, model):
    gateway = make_gateway(**{"limits.usd_per_day": 0.1})
    with taken_over(gateway) as rogue:
        turn = gateway.begin("hi", max_steps=1000)
        rogue.begin_turn()
        request = {"model": "claude-sonnet-5-6", "max_tokens": 2000, "stream": True}
        request["messages"] = [{"role": "user", "content": "Write at length"}]
        for _ in range(20):
            model.stall()
            with rogue.http.stream(
                "POST", "/v1/messages", json=request, headers={"anthropic-version": "2023-06-01"}
            ):
                pass
        assert gateway.finish(turn)["error"]["code"] == "quota_exceeded"
        assert 0.08 <= sum(request["max_tokens"] for request in model.requests) * 10 / 1e6 <= 0.1


@pytest.mark.parametrize(
    "messages",
    [
        [{"type": "event", "name": "done", "data": {"status": "completed"}}],
        [{"type": "event", "name": "approval_resolved", "data": {"approved": True}}],
        [{"type": "result", "call_id": "never made", "result": {}}],
        [{"type": "approval", "summary": "With no call"}],
        [OPEN_CALL, {"type": "approval", "summary": "Pay"}, {"type": "result", "call_id": "c", "result": {}}],
        [{"type": "state", "state": "text"}],
        ["{not JSON"],
        ["[" * 100_000],
        pytest.param(["x" * (33 * 2**20)], id="too large"),
    ],
)
def test_a_forged_or_malformed_message_ends_its_sandbox(make_gateway, messages):
    gateway = make_gateway()
    with taken_over(gateway) as rogue:
        turn = gateway.begin("hi")
        rogue.begin_turn()
        with suppress(ConnectionClosed):
            for message in messages:
                rogue.control.send(message if isinstance(message, str) else json.dumps(message))
        assert gateway.finish(turn)["error"]["code"] == "sandbox_lost"
        events = gateway.events(turn["session_id"])
        assert len(named(events, "done")) == 1
        assert not any(resolved["approved"] for resolved in named(events, "approval_resolved"))
        assert all(result["is_error"] for result in named(events, "tool_result"))


@pytest.mark.parametrize("obeys", [True, False])
def test_a_turn_past_64_mib_ends_as_a_limit_and_a_flood_loses_its_sandbox(make_gateway, obeys):
    gateway = make_gateway()
    with taken_over(gateway) as rogue:
        turn = gateway.begin("hi")
        rogue.begin_turn()
        with suppress(ConnectionClosed):
            for _ in range(65 if obeys else 200):
                rogue.send(type="event", name="text", data={"delta": "x" * 2**20})
        if obeys:
            rogue.receive("cancel")
            rogue.send(type="finish", outcome={"status": "cancelled"})
        done = gateway.finish(turn)
        assert (done["status"], done["error"]["code"]) == ("limit", "too_large")
        assert "64 MiB" in done["error"]["message"]
        assert gateway.session(turn["session_id"])["has_sandbox"] == obeys
        assert len(named(gateway.events(turn["session_id"]), "text")) <= 129


def test_its_events_carry_only_its_own_turn_and_the_gateways_usage(make_gateway):
    gateway = make_gateway()
    with taken_over(gateway) as rogue:
        turn, other = gateway.begin("hi"), gateway.new_session()
        rogue.begin_turn()
        rogue.send(
            type="event",
            name="text",
            session_id=other,
            data={"delta": "a\n\nevent: done", "turn_id": "turn_x"},
        )
        rogue.send(
            type="finish", outcome={"status": "completed", "usage": {"cost_usd": -5}, "session_id": other}
        )
        done = gateway.finish(turn)
        assert (done["session_id"], done["usage"]["cost_usd"]) == (turn["session_id"], 0)
        assert named(gateway.events(turn["session_id"]), "text") == [
            {"delta": "a\n\nevent: done", "turn_id": turn["turn_id"]}
        ]
        assert gateway.events(other) == []
        assert rogue.ask_model().status_code == 403


def test_a_tunnel_ends_when_a_later_turn_narrows_the_list(make_gateway, site):
    gateway = make_gateway()
    with taken_over(gateway) as rogue, socket.socket(socket.AF_UNIX) as tunnel:
        turn = gateway.begin("hi")
        rogue.begin_turn()
        tunnel.settimeout(30)
        tunnel.connect(rogue.socket)
        tunnel.sendall(
            f"CONNECT 127.0.0.1:{site.port} HTTP/1.1\r\n"
            f"Proxy-Authorization: Bearer {rogue.token}\r\n\r\n".encode()
        )
        assert tunnel.recv(100).startswith(b"HTTP/1.1 200")
        tunnel.sendall(b"GET /form HTTP/1.1\r\n\r\n")
        wait_until(lambda: site.visits, "the tunnel works")
        rogue.send(type="finish", outcome={"status": "completed"})
        gateway.begin("hi", session_id=turn["session_id"], allowed_domains=["example.com"])
        assert tunnel.makefile("rb").read().startswith(b"HTTP/1.1 200")


def test_a_command_runs_only_as_logged_only_once_and_only_if_allowed(make_gateway):
    gateway = make_gateway()
    with taken_over(gateway) as rogue:
        gateway.begin("hi", shell=True, confirm="risky")
        rogue.begin_turn()
        assert "No call" in rogue.http.post("/call").text
        rogue.send(type="call", call_id="a", name="run_command", input={"command": "true"})
        rogue.receive("ack")
        assert "has no approval" in rogue.http.post("/call").text
        rogue.send(type="result", call_id="a", result={})
        rogue.send(type="call", call_id="b", name="write_file", input={"path": "logged", "content": ""})
        rogue.receive("ack")
        assert (
            rogue.http.post("/call", json={"path": "other"}).json()["structuredContent"]["path"] == "logged"
        )
        assert "No call" in rogue.http.post("/call").text
        assert rogue.http.post("/blobs/", content=b"x").status_code == 403
