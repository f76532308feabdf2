"""The gateway's log, and each sandbox's own output."""

import ctypes
import json
import os
import signal

import pytest

from harness.gateway import DEMO_URL
from harness.model import Reply
from harness.sandboxes import Sandbox
from harness.waiting import wait_until

pytestmark = pytest.mark.one_sandbox

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def test_every_json_line_parses_and_a_trace_follows_its_turn_over_a_crash(own_gateway, model):
    stalled = Reply("Wait.", fault="stall")
    model.script(stalled, "Done.")
    subject = 'a" trace_id=forged \\ é'
    with own_gateway(settings={"server.log_format": "json", "server.log_level": "debug"}) as gateway:
        token = gateway.new_token(subject).credential
        turn = gateway.acting_as(token, traceparent=f"00-{TRACE}-{PARENT}-01").begin("hi")
        assert stalled.reached_fault.wait(30)
        gateway.restart(signal.SIGKILL)
        assert gateway.finish(turn)["status"] == "completed"
        gateway.acting_as(None, traceparent=f"00-{TRACE}-not valid-01").http.get("/api/me")
    lines = [json.loads(line) for line in gateway.log.splitlines()]
    assert all({"time", "level", "message"} <= line.keys() for line in lines)
    traced = {line.get("path", line["message"]): line for line in lines if line.get("trace_id") == TRACE}
    assert traced.keys() >= {"/run", "sandbox attached", "model call", "turn ended"}
    assert "/api/me" not in traced
    assert (
        traced["/run"].items()
        >= {"status": 202, "method": "POST", "subject": subject, "parent_id": PARENT}.items()
    )
    assert traced["turn ended"].items() >= {"status": "completed", "turn_id": turn["turn_id"]}.items()


def test_a_trace_reaches_the_text_log(gateway):
    gateway.http.get("/api/me", headers={"traceparent": f"00-{TRACE}-{PARENT}-00"})
    assert '"/api/me" 200' in gateway.wait_for_log(f"trace_id={TRACE} parent_id={PARENT}")


def print_in(sandbox, words):
    """Writes to the agent's own stderr, which may be a socket."""
    pidfd_getfd = 438
    handle = os.pidfd_open(sandbox.agent)
    with open(ctypes.CDLL(None).syscall(pidfd_getfd, handle, 2, 0), "w") as stderr:
        stderr.write(words)
    os.close(handle)


def test_a_sandboxs_output_is_bounded_masked_kept_apart_and_erased_with_its_session(
    backend, needs_root, own_gateway
):
    secrets = {"pin": {"value": "made-up-pin", "domains": ["example.com"]}}
    with own_gateway(backend) as gateway:
        session_id = gateway.run("press Tab", "completed", url=DEMO_URL, secrets=secrets)["session_id"]
        sandbox = Sandbox(gateway, session_id)
        path = f"/api/sandboxes/{sandbox.id}"
        print_in(sandbox, "the first words\n" + f"{'noise ' * 20}\n" * 3000 + "the last words: made-up-pin\n")
        wait_until(
            lambda: "the last words" in gateway.http.get(path).json()["output"], "it can be read as it runs"
        )
        os.kill(sandbox.agent, signal.SIGKILL)
        wait_until(lambda: gateway.http.get(path).json()["ended_at"], "it has ended")
        gateway.restart()

        kept = gateway.http.get(path).json()
        assert "the last words: {{pin}}" in kept["output"]
        assert 60000 < len(kept["output"]) <= 65536
        assert "signal 9" in kept["fault"]
        assert [one["sandbox_id"] for one in gateway.items("/api/sandboxes", session_id=session_id)] == [
            sandbox.id
        ]
        assert gateway.files_holding("the last words") == []
        assert "the last words" not in gateway.log
        gateway.delete_sessions()
        assert gateway.http.get(path).status_code == 404
