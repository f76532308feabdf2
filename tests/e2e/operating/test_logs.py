"""The gateway's log, and each sandbox's own output."""

import ctypes
import fcntl
import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from harness.gateway import DEMO_URL
from harness.model import Reply
from harness.sandboxes import Sandbox
from harness.waiting import wait_until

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


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_controls_are_escaped_whichever_call_logs_them(own_gateway, log_format):
    controls = "\x7f\x85\x9b\u061c\u200e\u200f\u2028\u2029\u202a\u202e\u2066\u2069\ufeff"
    gateway = own_gateway(
        settings={"server.log_format": log_format}, environment={f"GLOVEBOX_{controls}": ""}
    )
    # Its name is logged with no quotes.
    folder = gateway.secrets_dir.rename(gateway.folder / f"é{controls}\x1b\n😀")
    gateway.environment["GLOVEBOX_SERVER_SECRETS_DIR"] = str(folder)
    with gateway:
        gateway.new_token(f"a{controls[3:]}z").http.get("/api/me").raise_for_status()
    escaped = json.dumps(controls).strip('"').replace("\x7f", "\\u007f")
    assert not set(gateway.log) & set(controls + "\x1b")
    assert f"é{escaped}\\u001b" in gateway.wait_for_log("😀/owner_key")
    assert escaped in gateway.wait_for_log("is ignored")
    assert f'"a{escaped[18:]}z"' in gateway.wait_for_log("/api/me")
    if log_format == "json":
        assert json.loads(gateway.wait_for_log("/api/me"))["subject"] == f"a{controls[3:]}z"


def dropped_lines(gateway):
    metrics = gateway.http.get("/metrics").text
    return int(re.search(r"^glovebox_log_lines_dropped_total (\d+)$", metrics, re.M)[1])


@contextmanager
def with_unread_log(gateway):
    """Starts the gateway with a pipe for its standard error, and gives the end that nobody reads."""
    path = gateway.folder / "log"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as pipe, gateway:
        os.set_blocking(pipe.fileno(), True)
        path.unlink()
        path.touch()
        yield pipe


def overfill_log(gateway):
    """Gives the number of requests that it took."""
    assert dropped_lines(gateway) == 0
    for hundreds in range(1, 200):
        for _ in range(100):
            assert gateway.http.get("/filler" + "x" * 1000).status_code == 404
        if dropped_lines(gateway) > 0:
            return hundreds * 100
    raise AssertionError("the lines that wait have no bound")


def test_an_unread_log_drops_and_counts_lines_and_keeps_the_last(own_gateway):
    gateway = own_gateway(settings={"server.log_format": "json"})
    with ThreadPoolExecutor(1) as reader, with_unread_log(gateway) as pipe:
        sent = overfill_log(gateway)
        dropped = dropped_lines(gateway)
        gateway.process.terminate()
        text = reader.submit(pipe.read)
        assert gateway.process.wait(60) == 0
        gateway.process.stdout.close()
        messages = [json.loads(line)["message"] for line in text.result().splitlines()]
    told = sum(int(message.split()[0]) for message in messages if "were dropped here" in message)
    assert told >= dropped
    assert told + sum("/filler" in message for message in messages) == sent
    assert messages[-1] == "stopped"


def test_an_unread_log_holds_up_neither_a_turn_nor_the_exit(own_gateway):
    gateway = own_gateway(settings={"server.log_format": "json"})
    with with_unread_log(gateway):
        overfill_log(gateway)
        gateway.run(f"go to {DEMO_URL}", "completed")
        gateway.stop()


def test_a_log_whose_reader_has_gone_counts_its_lines(own_gateway):
    gateway = own_gateway()
    with with_unread_log(gateway) as pipe:
        pipe.close()
        wait_until(
            lambda: gateway.http.get("/api/me").is_success and dropped_lines(gateway), "a line is lost"
        )


def test_a_start_that_fails_ends_though_its_log_is_full(own_gateway):
    gateway = own_gateway(environment={"GLOVEBOX_SECRET_JWT_SECRET": "weak"})
    os.mkfifo(gateway.folder / "log")
    with open(gateway.folder / "log", "r+b", buffering=0) as pipe:
        pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        gateway.spawn()
        try:
            assert gateway.process.wait(60) == 1
        finally:
            gateway.process.kill()
            gateway.process.stdout.close()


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
