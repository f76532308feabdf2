"""What callers get from any engine. Claude Code and Codex are the real programs."""

import json
from pathlib import Path

import pytest

from harness.gateway import DEMO_URL, named, take_until
from harness.model import Failure, Reply, call, click, fill
from harness.sandboxes import Sandbox, descendants, docker
from harness.waiting import wait_until


def test_a_form_is_filled_and_a_second_turn_follows_in_a_new_sandbox(backend, gateway, model, site, engine):
    submit = click("Submit")
    model.script(Reply("On it.", fill("Name", "Ada"), submit), "Signed up.")
    events = gateway.stream("sign Ada up", url=f"{site.url}/form", engine=engine)
    done = events[-1].data
    assert (done["status"], done["text"], done["model"]) == ("completed", "Signed up.", "claude-sonnet-5-6")
    assert [one["name"] for one in named(events, "tool_call")] == ["browser_fill", "browser_click"]
    assert "".join(one["delta"] for one in named(events, "text")) == "On it.Signed up."
    assert (len(site.submissions), done["usage"]["model_calls"]) == (1, 2)
    offered = {tool["name"] for tool in model.requests[0]["tools"]}
    others = {name.removeprefix("mcp__glovebox__") for name in offered if "browser_" not in name}
    own = {"task_failed", "task_done", "note", "ask_user", "read_file", "write_file", "run_script"}
    assert others == own, "no built-in tool is on"
    assert ("Claude Agent SDK" in json.dumps(model.requests[0]["system"])) == (engine == "claude-code")

    if backend == "docker":
        docker("rm", "-f", Sandbox(gateway, done["session_id"]).container)
    else:
        gateway.suspend(done["session_id"])
    model.script("It was Ada.")
    gateway.run("who was it?", "completed", session_id=done["session_id"])
    history = json.dumps(model.requests[-1]["messages"])
    assert [history.count(words) for words in ("sign Ada up", "Signed up.", "who was it?")] == [1, 1, 1]
    assert "Clicked button" in model.result_text(submit)
    assert len(site.submissions) == 1


def test_a_cancel_in_the_middle_of_a_tool(backend, gateway, model, engine):
    waiting, never_run = call("browser_wait", text="never", timeout_s=60), click("Submit")
    model.script(Reply(waiting, never_run), "Fine.")
    with gateway.streaming("wait", url=DEMO_URL, engine=engine) as events:
        session_id = take_until(events, "tool_call")[0].data["session_id"]
        sandbox = Sandbox(gateway, session_id)
        commands = [Path(f"/proc/{pid}/cmdline").read_text() for pid in sandbox.processes]
        users = {open_uid(pid) for pid in sandbox.processes}
        gateway.http.post(f"/api/sessions/{session_id}/cancel").raise_for_status()
        rest = list(events)
    assert [event.name for event in rest] == ["tool_result", "done"]
    assert rest[-1].data["status"] == "cancelled"
    assert 0 not in users
    assert any("app-server" in command for command in commands) == (engine == "codex")
    assert len(descendants(sandbox.root)) <= len(sandbox.processes) - (engine != "native")
    gateway.run("go on", "completed", session_id=session_id)
    assert "stopped" in model.result_text(waiting)
    assert model.tool_results()[never_run["id"]]["is_error"]


def open_uid(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("Uid:"))


def test_provider_errors(gateway, model, engine):
    model.script(Failure(529, "overloaded_error"), Reply("Half a", fault="cut"), "Whole.")
    events = gateway.stream("hi", engine=engine)
    assert [retry["attempt"] for retry in named(events, "retry")] == [1, 2]
    model.script(Failure(401, "authentication_error"), "Back.")
    session_id = events[0].data["session_id"]
    assert gateway.run("again", session_id=session_id)["error"]["code"] == "model_unauthorized"
    assert gateway.run("once more", "completed", session_id=session_id)["text"] == "Back."


@pytest.mark.parametrize("intent", ["show me @/etc/passwd", "/cost", "!ls", "$skill-creator"])
def test_an_intent_stays_plain_text(gateway, model, engine, intent):
    model.script("No.")
    gateway.run(intent, "completed", engine=engine)
    assert model.last_user_text().endswith(intent)
    assert "nologin" not in json.dumps(model.requests)


def test_voice_limits_and_giving_up(gateway, model, engine):
    model.script("It costs **3.5** euros. Thanks.")
    said = named(gateway.stream("price?", voice=True, engine=engine), "say")
    assert [one["text"] for one in said] == ["It costs 3.5 euros.", "Thanks."]
    model.script(Reply(call("browser_snapshot")), Reply(call("browser_screenshot")))
    assert gateway.run("look", "limit", max_steps=2, engine=engine)["error"]["code"] == "max_steps"
    model.script(Reply(call("task_failed", reason="No such item.")))
    assert gateway.run("buy", "failed", engine=engine)["error"] == {
        "code": "task_failed",
        "message": "No such item.",
    }
    assert gateway.run("hi", "limit", max_cost_usd=0.001, engine=engine)["error"]["code"] == "max_cost_usd"


def test_an_approval_holds_the_call_and_a_failure_skips_the_rest(gateway, model, engine):
    skipped = click("Submit")
    model.script(Reply(fill("Name", "Ada"), skipped), "I did not.")
    turn = gateway.begin("sign up", url=DEMO_URL, confirm="all", engine=engine)
    gateway.answer(wait_until(lambda: gateway.items("/api/approvals"), "the approval waits")[0], False)
    assert gateway.finish(turn)["status"] == "completed"
    assert "Skipped" in model.result_text(skipped)


def test_broken_arguments_and_unknown_tools_are_answered(gateway, model, engine):
    broken, unknown = click("Submit") | {"raw_input": "{'target': Submit"}, call("browser_fly")
    model.script(Reply(broken), Reply(unknown), "Sorry.")
    gateway.run("try", "completed", engine=engine)
    assert '"target"' in model.result_text(broken), "it is shown what the tool takes"
    assert model.tool_results()[unknown["id"]]["is_error"]


def test_a_repeated_failure_is_named_and_then_stopped(gateway, model, engine):
    clicks = [click("Nothing") for _ in range(4)]
    model.script(*map(Reply, clicks))
    assert gateway.run("insist", "failed", engine=engine)["error"]["code"] == "repeated_failure"
    assert ["has now failed" in model.result_text(one) for one in clicks[:3]] == [False, True, True]


def test_fallback_and_instructions(own_gateway, model, engine, closed_port):
    settings = {
        "model.fallback": ["down/any", "claude-haiku-5-5", "claude-opus-5-6"],
        "model.instructions": "Be brief.",
    }
    with own_gateway(
        settings=settings | {"providers.down.url": f"http://127.0.0.1:{closed_port}"}
    ) as gateway:
        key = gateway.new_key(allowed_models=["claude-sonnet-5-6", "down/any", "claude-opus-5-6"])
        model.script(
            Reply(call("browser_snapshot")), Failure(529, "overloaded_error"), "From Opus.", "From Sonnet."
        )
        done = key.run("hi", "completed", engine=engine, instructions="Use French.")
        assert (done["text"], done["model"]) == ("From Opus.", "claude-opus-5-6")
        assert key.run("again", session_id=done["session_id"])["model"] == "claude-sonnet-5-6"
        assert {line["model"] for line in key.items("/api/usage") if line["cost_usd"]} == {
            "claude-sonnet-5-6",
            "claude-opus-5-6",
        }
        system = json.dumps(model.requests[0]["system"])
        assert system.index("Be brief.") < system.index("Use French.")


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_missing_cli_says_how_to_get_it(own_gateway, name):
    with own_gateway(settings={f"sandbox.{name.replace('-', '_')}": "/nowhere/program"}) as gateway:
        done = gateway.run("hi", "failed", engine=name)
        assert f"scripts/start --{name}" in done["error"]["message"]
        other = {"intent": "hi", "session_id": done["session_id"], "engine": "native"}
        assert gateway.refusal("POST", "/run", json=other).startswith("409")


def test_every_tile_of_a_page_reaches_the_model_and_the_caller(gateway, model, site, engine):
    site.pages["/tall"] = "<body style='margin:0;height:1000px'>Tall"
    shot = call("browser_screenshot", full_page=True)
    model.script(Reply(shot), "Seen.")
    events = gateway.stream("look", url=f"{site.url}/tall", engine=engine)
    assert [block["type"] for block in model.tool_results()[shot["id"]]["content"]].count("image") == 2
    call_id = named(events, "tool_result")[-1]["call_id"]
    path = f"/api/sessions/{events[-1].data['session_id']}/screenshots/{call_id}"
    answers = [gateway.http.get(path, params={"index": index}) for index in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 204]
    assert answers[0].content != answers[1].content


def test_calls_run_in_the_models_order(gateway, model, engine):
    calls = [call("note", text=str(number)) for number in range(8)]
    model.script(Reply(*calls), "Noted.")
    events = gateway.stream("count", engine=engine)
    assert [one["call_id"] for one in named(events, "tool_call")] == [one["id"] for one in calls]


def test_the_next_turn_finds_its_thinking_and_its_cache(gateway, model, engine):
    model.script(Reply("Looking.", call("browser_screenshot"), click("Nothing")), "Seen.", "Again.")
    session_id = gateway.run("look", "completed", url=DEMO_URL, engine=engine)["session_id"]
    gateway.suspend(session_id)
    gateway.run("once more", "completed", session_id=session_id)
    assert json.dumps(model.requests[-1]).count("Thinking about message") == 2
    before = model.usages[-2]
    assert model.usages[-1]["cache_read_input_tokens"] == (
        before["cache_read_input_tokens"] + before["cache_creation_input_tokens"]
    )


def test_effort_is_kept_and_a_fallback_that_lacks_it_does_without(own_gateway, model, engine):
    settings = {"model.effort": "low", "model.fallback": ["claude-haiku-5-5"]}
    no_effort = Failure(400, "invalid_request_error", "This model does not support the effort parameter.")
    with own_gateway(settings=settings) as gateway:
        model.script(
            "One.", "Two.", Failure(529, "overloaded_error"), no_effort, "Three.", no_effort, "Four."
        )
        session_id = gateway.run("hi", "completed", engine=engine)["session_id"]
        gateway.run("hi", "completed", session_id=session_id, effort="High")
        gateway.run("hi", "completed", session_id=session_id)
        assert gateway.session(session_id)["effort"] == "high"
        assert "Give an effort" in gateway.run("hi", "failed", session_id=session_id)["error"]["message"]
        gateway.run("hi", "completed", session_id=session_id, effort="")
    efforts = [request.get("output_config", {}).get("effort") for request in model.requests]
    assert efforts == ["low", "high", "high", "high", None, "high", None]
