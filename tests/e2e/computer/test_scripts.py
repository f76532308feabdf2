"""A script's bounds and safeguards, and scripts in the hands of a model."""

import csv
import io
import json
import threading

import pytest

from harness.gateway import DEMO_URL, ENGINES, named, take_until
from harness.model import Reply, call
from harness.shell import Shell
from harness.waiting import wait_until
from harness.watcher import Watcher

SCRIPT_GRANTS = ["intent", "sandbox", "files", "private_network", "script"]
COUNTER = "<button onclick=\"fetch('/count', {method: 'POST'})\">Add</button>"
ENDLESS = "while True:\n    browser.click('Add')"


def run_script(source, **arguments):
    return call("run_script", script=source, **arguments)


def offered(request):
    return {tool["name"].split("__")[-1] for tool in request["tools"]}


def test_only_a_grant_gives_scripts(gateway, model):
    plain, scripter = gateway.new_key(), gateway.new_key(SCRIPT_GRANTS)
    model.script("Hi.", "Hi.", "Hi.")
    for caller, fields in (plain, {}), (scripter, {}), (scripter, {"script": False}):
        session_id = caller.run("hi", "completed", **fields)["session_id"]
        assert ("run_script" in offered(model.requests[-1])) == caller.session(session_id)["script"]
    assert ["run_script" in offered(request) for request in model.requests] == [False, True, False]
    assert not {"run_command", "browser_rows", "browser_find"} & offered(model.requests[1])
    assert '"script"' in plain.refusal("POST", "/api/sessions", json={"script": True})
    path = f"/api/sessions/{plain.new_session()}/tools/run_script"
    assert plain.refusal("POST", path, json={"script": "1"}).startswith("403")
    assert 'grant "evaluate"' in Shell(scripter).refusal("run_script", script="browser.evaluate('1')")


def test_a_scripts_actions_keep_to_the_allowlist(gateway, site):
    session_id = gateway.new_session(allowed_domains=["example.com"])
    result = gateway.tool(session_id, "run_script", script=f"browser.navigate('{site.url}/form')")
    assert result["isError"]
    assert "blocked" in result["content"][0]["text"]


def test_the_web_takes_shell(gateway, site, other_site, backend):
    fetch = f"import urllib.request\nprint(urllib.request.urlopen('{site.url}/form').status)"
    key = gateway.new_key([*SCRIPT_GRANTS, "shell", "tokens"])
    shell = Shell(key.new_token("ada", grants=SCRIPT_GRANTS))
    assert "has no network" in shell.refusal("run_script", script=fetch)
    direct = f"import socket\nsocket.create_connection({other_site.server_address})"
    assert "Error" in shell.refusal("run_script", script=direct)
    assert site.visits == other_site.visits == []
    # What one without the web leaves running does not outlast it into a sandbox that has the web.
    shell.tool(
        "run_script", script="import subprocess\nsubprocess.Popen(['sleep', '777'], start_new_session=True)"
    )
    shell.gateway = key
    assert shell.tool("run_script", script=fetch)["structuredContent"]["stdout"] == "200\n"
    assert "sleep" not in shell.processes()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1\nwhile True: pass", 'timed out at line 2: "while True: pass"'),
        ("import re\nre.match('(a+)+b', 'a' * 99)", "timed out at line 2"),
        ("import signal, time\nsignal.signal(15, signal.SIG_IGN)\ntime.sleep(99)", "timed out"),
        ("x = 1\nif x\n", "failed at line 2"),
        ("def f():\n    return 1 / 0\nf()", 'failed at line 2: "return 1 / 0"\nZeroDivisionError'),
        ("import sys\nsys.exit(3)", "SystemExit: 3"),
        ("import os\nos.write(3, b'nonsense\\n')\nbrowser.snapshot()", "failed at line 3"),
        ("browser._act('../run_command', {})", "no browser tool"),
        ("browser.click(targt='x')", '"targt" is an unknown field'),
        ("browser.fill({'a': 'x' * 2_000_000})", "1 MB at most"),
    ],
)
def test_a_script_that_goes_wrong(module_shell, source, expected):
    assert expected in module_shell.refusal("run_script", script=source, timeout_s=1)


@pytest.fixture(scope="module")
def module_shell(shared_gateways):
    return Shell(shared_gateways("bubblewrap").new_key(SCRIPT_GRANTS))


def test_output_and_actions_are_bounded(module_shell):
    long = module_shell.tool("run_script", script="\ufeffprint('é' * 1_000_000)\r\n")
    assert "cut at 12,000 bytes" in long["content"][0]["text"]
    assert len(long["content"][0]["text"]) < 7000
    flood = "while True:\n    try: browser._act('none', {})\n    except BaseException: pass"
    assert "may make 2,000 actions" in module_shell.refusal("run_script", script=flood)


def test_it_types_a_secret_that_it_never_holds(gateway, site):
    shell = Shell(gateway, secrets={"NAME": {"value": "Lovelace-7731", "domains": ["127.0.0.1"]}})
    source = f"""browser.navigate("{site.url}/form")
seen = browser.fill({{"Name": "{{{{NAME}}}}"}}) + browser.snapshot() + str(browser.find()) + "Lovelace-7731"
browser.click("Submit")
print(seen[::-1])"""
    seen = shell.tool("run_script", script=source)["structuredContent"]["stdout"][::-1]
    assert "{{NAME}}" in seen
    assert "7731" not in seen
    assert site.submissions[0]["name"] == "Lovelace-7731"
    assert gateway.files_holding("Lovelace-7731") == []


@pytest.mark.core
def test_each_risky_action_waits_for_its_own_yes(gateway, model, site):
    site.pages["/pay"] = "<button onclick=\"fetch('/paid')\">Pay</button>"
    model.script(Reply(run_script("browser.click('Pay')\nbrowser.click('Pay')")), "Paid once.")
    with gateway.streaming("pay", url=f"{site.url}/pay", confirm="risky") as events:
        for approve in True, False:
            approval = take_until(events, "approval")[-1].data
            assert '"Pay"' in approval["summary"]
            gateway.answer(approval, approve)
        assert list(events)[-1].data["status"] == "completed"
    assert len(site.visits_to("/paid")) == 1
    assert "at line 2" in model.last_user_text()
    assert "the user declined" in model.last_user_text()


def test_a_script_with_the_web_waits_as_a_command_does(gateway, model):
    model.script(Reply(run_script("print(6 * 7)")), "No.")
    with gateway.streaming("count", confirm="risky", shell=True) as events:
        approval = take_until(events, "approval")[-1].data
        assert "print(6 * 7)" in approval["summary"]
        gateway.answer(approval, False)
        list(events)
    assert "It printed" not in model.last_user_text()


@pytest.mark.core
def test_a_cancel_stops_it(gateway, model, site):
    site.pages |= {"/counter": COUNTER, "/count": "ok"}
    model.script(Reply(run_script(ENDLESS)))
    turn = gateway.begin("add", url=f"{site.url}/counter")
    wait_until(lambda: len(site.visits_to("/count")) > 1, "it clicks")
    assert gateway.http.post(f"/api/sessions/{turn['session_id']}/cancel").json()["cancelled"]
    events = gateway.events(turn["session_id"])
    assert len(named(events, "tool_call")) == len(named(events, "tool_result"))
    assert "stopped" in named(events, "tool_result")[-1]["text"]
    assert "42" in gateway.tool_text(turn["session_id"], "run_script", script="print(42)")


def test_a_takeover_stops_it_for_good(gateway, model, site):
    site.pages |= {"/counter": COUNTER, "/count": "ok"}
    model.script(Reply(run_script(ENDLESS)), "Stopped.")
    turn = gateway.begin("add", url=f"{site.url}/counter")
    wait_until(lambda: len(site.visits_to("/count")) > 1, "it clicks")
    with Watcher(gateway.url, turn["session_id"]) as person:
        person.take_over()
        clicks = len(site.visits_to("/count"))
        person.hand_back()
    assert gateway.finish(turn)["status"] == "completed"
    assert len(site.visits_to("/count")) == clicks
    assert "was stopped at line 2" in model.last_user_text()
    assert "A person took over" in model.last_user_text()


def test_the_time_of_an_approval_is_not_the_scripts(gateway, site):
    site.pages["/pay"] = "<button onclick=\"document.title = 'paid'\">Pay</button>"
    shell, other = Shell(gateway, confirm="risky"), Shell(gateway)
    shell.tool("browser_navigate", url=f"{site.url}/pay")

    def approve_late():
        (approval,) = wait_until(lambda: gateway.items("/api/approvals"), "the approval waits")
        assert "timed out" in other.refusal("run_script", script="import time; time.sleep(99)", timeout_s=3)
        gateway.answer(approval, True)

    approver = threading.Thread(target=approve_late)
    approver.start()
    result = shell.tool("run_script", script="browser.click('Pay')\nprint('after')", timeout_s=3)
    approver.join()
    assert result["structuredContent"]["stdout"] == "after\n", result


@pytest.mark.parametrize("engine", ENGINES)
def test_six_hundred_rows_reach_a_file_in_two_model_calls(gateway, model, site, engine):
    rows = [[f"Order {n}", f"Customer {n % 37}", f"{n * 3}.50"] for n in range(600)]

    def page(visit):
        number = int(visit.path.partition("=")[2] or 0)
        body = "".join("<tr><td>" + "<td>".join(row) for row in rows[number * 50 : number * 50 + 50])
        return f"<table><tr><th>Order<th>Who<th>Sum{body}</table>" + f"<a href=?p={number + 1}>Next</a>" * (
            number < 11
        )

    site.pages["/orders"] = page
    export = run_script("""rows = browser.rows()
while browser.find(name="Next"):
    browser.click("Next")
    rows += browser.rows()[1:]
browser.save_rows(rows, "orders.csv")
print(len(rows) - 1)""")
    model.script(Reply(export), "The file is orders.csv.")
    done = gateway.run("export the orders", "completed", url=f"{site.url}/orders", engine=engine)
    assert (done["usage"]["model_calls"], done["files"]) == (2, ["orders.csv"])
    assert len(model.result_text(export).encode()) < 3000
    assert "Order 300" not in json.dumps(model.requests[-1])
    file = gateway.http.get(f"/api/sessions/{done['session_id']}/files/orders.csv").text
    assert list(csv.reader(io.StringIO(file))) == [["Order", "Who", "Sum"], *rows]


def test_all_tool_definitions_fit_in_8_kb(gateway, model):
    model.script("Hi.")
    gateway.run("hi", "completed", url=DEMO_URL, shell=True, replay=True)
    optional = {"run_script", "run_command", "run_recording", "browser_evaluate", "note", "ask_user"}
    assert optional <= offered(model.requests[0])
    assert len(json.dumps(model.requests[0]["tools"], separators=(",", ":"))) <= 8000
