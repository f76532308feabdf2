"""run_command: what it reports, what it can reach, and what its faults harm."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.gateway import DEMO_URL, ENGINES, OWNER_KEY, named, take_until
from harness.model import Reply, call, click
from harness.shell import Shell
from harness.waiting import wait_until


@pytest.fixture
def shell(gateway, backend):
    return Shell(gateway)


def test_streams_and_exit_codes_are_the_commands_own(shell):
    result = shell.result("pwd; echo oops > /dev/stderr; exit 3")
    assert result["isError"]
    assert result["content"][0]["text"] == "Exit code 3.\nstdout:\n/workspace\nstderr:\noops\n"
    assert result["structuredContent"].items() >= {
        ("exit_code", 3),
        ("stdout", "/workspace\n"),
        ("stderr", "oops\n"),
        ("stdout_truncated", False),
        ("stderr_truncated", False),
        ("timed_out", False),
    }
    assert shell.run("exit 137").items() >= {("exit_code", 137), ("signal", None)}
    assert shell.run("kill -9 $$").items() >= {("exit_code", None), ("signal", 9), ("timed_out", False)}
    assert shell.run("no-such-program")["exit_code"] == 127
    assert shell.output("cat; pwd", cwd="/tmp") == "/tmp\n"
    assert shell.output(r"printf 'a\0\377'") == "a\0\ufffd"
    assert shell.output("git init -q . && curl --version >/dev/null && python3 -c 'print(6 * 7)'") == "42\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"command": "true", "cwd": "missing"}, "Nothing was run"),
        ({"command": "a\0b"}, "no NUL"),
        ({"command": "true", "timeout_s": 0}, '"timeout_s"'),
        ({"cmd": "true"}, "unknown field"),
    ],
)
def test_a_command_that_cannot_start_has_no_exit_code(gateway, arguments, cause):
    result = gateway.tool(gateway.new_session(), "run_command", **arguments)
    assert result["isError"]
    assert "structuredContent" not in result
    assert cause in result["content"][0]["text"]


def test_each_stream_keeps_64_kib_and_no_half_character(shell):
    facts = shell.run("echo; yes é | tr -d '\\n' | head -c 3000000; head -c 65536 /dev/zero | tr '\\0' x >&2")
    assert (facts["stdout"], facts["stdout_truncated"]) == ("\n" + "é" * 32767, True)
    assert (facts["stderr"], facts["stderr_truncated"]) == ("x" * 65536, False)


def test_the_time_limit_kills_the_group_and_keeps_what_was_done(shell):
    facts = shell.run("echo begun | tee kept; sleep 901 & sleep 902", timeout_s=2)
    assert facts.items() >= {("exit_code", None), ("timed_out", True), ("stdout", "begun\n")}
    wait_until(lambda: "sleep" not in shell.processes(), "the group is gone")
    assert shell.get("kept") == b"begun\n"


def test_a_background_child_does_not_hold_the_call_and_leaves_no_zombie(shell):
    shell.output(
        "mkfifo /tmp/go; (read </tmp/go; seq 100000; echo late >late) & for _ in 1 2 3; do true & done"
    )
    shell.output("echo >/tmp/go")
    wait_until(lambda: not shell.tool("read_file", path="late")["isError"], "the child has written")
    wait_until(lambda: ") Z " not in shell.processes(), "no zombie is left")


@pytest.mark.core
def test_a_cancel_kills_the_command_and_keeps_the_shell(shell):
    shell.output("echo same >/tmp/mark")
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(shell.run, "sleep 903")
        shell.wait_for_process("sleep")
        assert shell.gateway.http.post(f"{shell.path}/cancel").json()["cancelled"]
        assert running.result().items() >= {("exit_code", None), ("timed_out", False)}
    assert shell.output("cat /tmp/mark") == "same\n"


@pytest.mark.core
def test_a_killed_sandbox_gives_no_exit_code_and_loses_no_reported_write(shell):
    shell.output("echo safe >reported")
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(shell.result, "echo lost >unreported; sleep 904")
        shell.wait_for_process("sleep")
        os.kill(shell.sandbox().agent, signal.SIGKILL)
        result = running.result()
    assert "The outcome is unknown" in result["content"][0]["text"]
    assert result["isError"]
    assert "structuredContent" not in result
    assert shell.output("cat *") == "safe\n"


def test_a_command_finds_no_token_profile_secret_or_model(shell, model, other_site):
    secrets = {"WORD": {"value": "plum7731", "domains": ["demo.glovebox.internal"]}}
    shell.gateway.run('fill Name with "{{WORD}}"', session_id=shell.session_id, url=DEMO_URL, secrets=secrets)
    found = shell.run("echo {{WORD}}; ls /door /tmp; cat /proc/[0-9]*/{environ,cmdline} | tr '\\0' ' '")[
        "stdout"
    ]
    assert found.startswith("{{WORD}}\n/door:\ndoor.sock\n\n/tmp:\n")
    assert not re.search(f"door_[0-9a-f]{{24}}|user-data-dir|{model.key}|{OWNER_KEY}", found)
    assert shell.run("head -c1 /proc/$PPID/mem")["stderr"].endswith("Permission denied\n")
    assert "sandbox's token" in shell.output(
        "curl -s --unix-socket /door/door.sock -d {} door/v1/messages --noproxy '*'"
    )
    assert shell.output("curl -s -d {} $http_proxy/v1/messages --noproxy '*'; true") == ""
    assert model.requests == []
    assert shell.run(f"curl -s --noproxy '*' {other_site.url}/form")["exit_code"] == 7
    assert other_site.visits == []


def test_egress_follows_the_allowlist_and_localhost_is_the_sandbox_first(shell, site):
    assert "Sign up" in shell.output(f"curl -s {site.url}/form")
    shell.output("echo inside >page; python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &")
    wait_until(
        lambda: shell.run("curl -sf localhost:8000/page")["stdout"] == "inside\n", "the server answers"
    )
    narrow = Shell(shell.gateway, allowed_domains=["example.com"])
    facts = narrow.run(f"curl -sf {site.url}/hidden")
    assert facts["exit_code"] == 22
    assert "allowed_domains" in facts["notes"][0]
    assert site.visits_to("/hidden") == []


def test_a_fork_loop_a_memory_hog_and_a_full_disk_harm_only_the_shell(own_gateway, backend):
    settings = {"sandbox.memory_mb": 600, "sandbox.max_processes": 200, "limits.workspace_mb": 8}
    with own_gateway(backend, settings) as gateway:
        if re.search("could not be applied: (memory|pids)", gateway.log):
            pytest.skip("this host cannot limit a sandbox's memory and processes")
        shell = Shell(gateway)
        gateway.tool_text(shell.session_id, "browser_navigate", url=DEMO_URL)
        for command, limit, setting in [
            ("while :; do sleep 905 & done", "processes", "max_processes"),
            ("f() { f | f & }; f; sleep 906", "processes", "max_processes"),
            ("python3 -c 'print(len(b\"x\" * 900_000_000))'", "memory", "memory_mb"),
            ("head -c 20M /dev/urandom >big", "disk", "workspace_mb"),
        ]:
            result = shell.result(command)
            assert (result["isError"], result["structuredContent"]["limit"]) == (True, limit), result
            assert setting in result["content"][0]["text"]
            assert shell.run("rm -f big").items() >= {("exit_code", 0), ("limit", None)}
        assert "Submit" in gateway.tool_text(shell.session_id, "browser_snapshot")
        assert gateway.log.count("attached") == 2


def test_the_tools_need_their_grants(gateway):
    key = gateway.new_key(["intent", "sandbox"])
    tools = f"/api/sessions/{key.new_session()}/tools"
    assert re.match('403.*"shell"', key.refusal("POST", f"{tools}/run_command", json={"command": "true"}))
    assert re.match('403.*"files"', key.refusal("POST", f"{tools}/read_file", json={"path": "a"}))
    assert re.match('403.*"shell"', key.refusal("POST", "/run", json={"intent": "hi", "shell": True}))


def test_a_model_is_offered_the_shell_only_where_the_caller_asks(gateway, model):
    model.script(Reply(attempt := call("run_command", command="touch ran")), "I cannot.")
    session_id = gateway.run("hi")["session_id"]
    assert "run_command" not in {tool["name"] for tool in model.requests[0]["tools"]}
    assert '"shell": true' in model.result_text(attempt)
    assert gateway.items(f"/api/sessions/{session_id}/files") == []


@pytest.mark.parametrize("approve", [True, False])
def test_a_command_waits_for_its_approval(gateway, model, approve):
    model.script(Reply(call("run_command", command="touch ran")), "Over.")
    with gateway.streaming("hi", shell=True, confirm="risky") as events:
        approval = take_until(events, "approval")[-1].data
        assert '"touch ran"' in approval["summary"]
        gateway.answer(approval, approve)
        assert named(events, "done")[0]["files"] == ["ran"] * approve


@pytest.mark.parametrize("engine", ENGINES)
def test_the_agent_downloads_a_csv_mends_its_script_and_uploads_the_result(gateway, model, site, engine):
    site.pages["/"] = """<a href="data:text/csv,1%0A2%0A39" download=n.csv>Get</a>
        <form method=post action=/submit enctype=multipart/form-data>
        <label>Result <input type=file name=r></label><button>Send</button></form>"""
    script = "print(sum(map({}, open('downloads/n.csv'))), file=open('sum.txt', 'w'))"
    tries = [call("run_command", command="python3 sum.py") for _ in range(5)]
    model.script(Reply(click("Get")))
    for attempt, function in zip(tries, ["itn", "nit", "tni", "tin", "int"], strict=True):
        model.script(Reply(call("write_file", path="sum.py", content=script.format(function)), attempt))
    loud = call("run_command", command="seq 12000")
    model.script(
        Reply(loud, call("browser_upload", target="Result", paths=["sum.txt"]), click("Send")), "Sent."
    )
    done = gateway.run("add them up", "completed", url=site.url, shell=True, engine=engine)
    assert "NameError: name 'itn'" in model.result_text(tries[0])
    assert "\n11999\n12000" in model.result_text(loud)
    assert b"\r\n\r\n42\n\r\n" in site.visits_to("/submit")[0].body
    assert done["files"] == ["downloads/n.csv", "sum.py", "sum.txt"]
