"""The counts and verdicts of bench/run tasks, on a tiny application."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness.gateway import BUILD, ROOT
from harness.model import Reply, call, click, fill

RIG = [sys.executable, ROOT / "bench/run_tasks.py"]
ENVIRONMENT = {"PYTHONPATH": str(ROOT / "tests/e2e"), "TEST_BUILD_DIR": str(BUILD)}
NOTE = 'say "hi" \\ twice'
PAGE = '<title>Notes</title><input aria-label="Note"><button>Save</button><script src="app.js"></script>'
SCRIPT = """
const send = (note) => fetch("/api/state", {method: "PUT", body: JSON.stringify({note})});
document.querySelector("button").onclick = () => send(document.querySelector("input").value);
send("");
"""
CHECKER = f"""
import json, urllib.request
def verify(url):
    note = json.load(urllib.request.urlopen(url + "/api/state"))["note"]
    return note == {NOTE!r}, "The note is " + note
"""


@pytest.fixture
def apps(tmp_path):
    folder = tmp_path / "apps/notes"
    folder.mkdir(parents=True)
    tasks = [{"id": name, "instruction": "Save the note.", "verify": "check.py"} for name in ("a", "b")]
    files = {"index.html": PAGE, "app.js": SCRIPT, "check.py": CHECKER, "real-tasks.json": json.dumps(tasks)}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder.parent


def outcome(run, arm, task):
    return json.loads((run / f"records/{arm}/notes/{task}.json").read_text())


def counts(outcome):
    return [outcome[name] for name in ("passed", "replies", "calls", "failed_calls", "pictures")]


def test_a_solver_is_counted_and_judged(apps, tmp_path):
    run = tmp_path / "run"

    def solve(*words, reply=""):
        ended = subprocess.run(
            [run / "solve", "glovebox-1", *words], input=reply.encode(), capture_output=True
        )
        return (ended.stdout + ended.stderr).decode()

    def send(*calls, raw=""):
        return solve(
            "call", reply=json.dumps([{"name": c["name"], "arguments": c["input"]} for c in calls]) + raw
        )

    command = [*RIG, "serve", apps, "--out", run, "--arms", "glovebox"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as rig:
        try:
            assert "glovebox-1" in rig.stdout.readline()
            tools = solve("tools")
            assert "browser_click: " in tools
            assert not any(hidden in tools for hidden in ("run_intent: ", "run_command: ", '"session_id"'))

            snapshot = solve("start").removeprefix("<page>\n").partition("\n</page>")[0]
            assert "does not start with JSON" in solve("call", reply="click Save")
            assert "Not run: browser_click" in send(call("run_command", command="true"), click("Save"))
            saved = send(
                fill("Note", "@@note"), click("Save"), call("browser_screenshot"), raw=f"\n@@note\n{NOTE}\n"
            )
            results, _, picture = saved.rpartition("\nPicture: ")
            assert Path(picture.strip()).read_bytes().startswith(b"\x89PNG")
            assert solve("done", "Saved.") == "Recorded. `start` gives the next task.\n"

            url = solve("start").split()[2]
            for hidden in ("app.js", "check.py"):
                assert "403" in send(call("browser_navigate", url=url + hidden))
            solve("done")
            report = rig.communicate(timeout=30)[0]
        finally:
            rig.terminate()

    solved = outcome(run, "glovebox", "a")
    assert counts(solved) == [True, 3, 4, 1, 1]
    texts = "\n".join(line for line in results.splitlines() if "] browser_" not in line)
    newlines_between_results = 2
    shown = len((snapshot + "There is no tool run_command." + texts).encode()) - newlines_between_results
    assert (solved["bytes"], solved["flags"]) == (shown + 5000, [])
    assert counts(outcome(run, "glovebox", "b")) == [False, 3, 2, 2, 0]
    assert "1 of 2" in report
    assert "Flag on notes/b: the browser asked for GET /check.py" in report
    assert rig.returncode == 0

    # A peer that did just as well leaves the ratios at 1, which misses their targets.
    peer = run / "records/playwright/notes/a.json"
    peer.parent.mkdir(parents=True)
    peer.write_text(json.dumps(solved | {"arm": "playwright"}))
    (run / "plan.json").write_text(json.dumps({"arms": ["glovebox", "playwright"], "tasks": ["notes/a"]}))
    (run / "records/glovebox/notes/b.json").unlink()
    ended = subprocess.run([*RIG, "report", run], env=ENVIRONMENT, capture_output=True, text=True)
    missed = [line.split()[1] for line in ended.stdout.splitlines() if "MISSED" in line]
    assert (ended.returncode, missed) == (1, ["Replies", "Bytes"])


def test_the_agent_is_counted_and_judged(apps, tmp_path, model):
    run, (refused, filled, saved) = tmp_path / "run", (fill("Save", "x"), fill("Note", NOTE), click("Save"))
    model.script(Reply(refused, click("Save")), Reply(filled, saved), "Saved.")
    command = [*RIG, "agent", apps, "--out", run, "--only", "notes/a", "--key-variable", "MADE_UP"]
    command += [
        "--provider-url",
        model.url,
        "--model",
        "claude-sonnet-5-6",
        "--prices",
        "0",
        "1000",
        "0",
        "0",
    ]
    subprocess.run(command, env=ENVIRONMENT | {"MADE_UP": model.key}, check=True)

    solved = outcome(run, "agent", "a")
    assert counts(solved) == [True, 3, 3, 1, 0]
    results = "".join(model.result_text(made) for made in (refused, filled, saved))
    assert solved["bytes"] == solved["first_snapshot_bytes"] + len(results.encode())
    output_tokens = sum(usage["output_tokens"] for usage in model.usages)
    assert solved["usage"]["output_tokens"] == output_tokens
    assert solved["usage"]["cost_usd"] == pytest.approx(output_tokens / 1000)
