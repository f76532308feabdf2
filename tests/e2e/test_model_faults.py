"""Whatever the provider does, a turn recovers or ends with a `done` that says why. The next one works."""

import pytest

from harness.gateway import DEMO_URL, named
from harness.model import Failure, Reply, call, click, fill


def assert_next_turn_works(gateway, model, session_id):
    model.script("Back again.")
    assert gateway.run("and now?", "completed", session_id=session_id)["text"] == "Back again."


@pytest.mark.parametrize(
    "fault",
    [
        Failure(429, "rate_limit_error"),
        Failure(529, "overloaded_error"),
        Failure(500, "api_error", headers={}),
        Failure(400, "invalid_request_error", headers={"x-should-retry": "true", "retry-after": "0"}),
        Reply("Half a", click("Submit"), fault="cut"),
        Reply("Half a", click("Submit"), fault="overloaded_error"),
        Reply(click("Submit"), stop="schema_enforcement_failed"),
        Reply("Odd", click("Submit"), stop="new_reason"),
    ],
    ids=["429", "529", "500", "told-to", "cut", "error-event", "schema", "unknown-reason"],
)
def test_a_passing_fault_is_retried_and_runs_no_call(gateway, model, fault):
    model.script(fault, "Whole.")
    events = gateway.stream("do it", url=DEMO_URL)
    assert [retry["attempt"] for retry in named(events, "retry")] == [1]
    assert named(events, "tool_call") == []
    assert [done["text"] for done in named(events, "done")] == ["Whole."]
    assert model.requests[0] == model.requests[1]


SPEND_CAP = Failure(
    429, "rate_limit_error", headers={}, details={"error_code": "enforced_spend_limit_reached"}
)
CONTRACT_CAP = Failure(429, "rate_limit_error", details={"error_code": "contract_spend_limit_reached"})
USAGE_LIMIT = "You have reached your specified API usage limits."


@pytest.mark.parametrize(
    ("steps", "status", "code", "words"),
    [
        ([Failure(401, "authentication_error")], "failed", "model_unauthorized", "key"),
        ([SPEND_CAP], "failed", "model_unauthorized", "spend limit"),
        ([Failure(529, "overloaded_error")] * 5, "failed", "model_unavailable", "overloaded_error"),
        (
            [Failure(429, "rate_limit_error", headers={"retry-after": "900"})],
            "failed",
            "model_unavailable",
            "900 s",
        ),
        (
            [Failure(500, "api_error", headers={"x-should-retry": "false"})],
            "failed",
            "model_unavailable",
            "500",
        ),
        ([Failure(404, "not_found_error")], "failed", "model_rejected", "model's name"),
        ([Reply("I", stop="refusal", details={"category": "cyber"})], "failed", "model_refused", "cyber"),
        ([Reply("A long", click("Submit"), stop="max_tokens")], "limit", "max_tokens", "max_tokens"),
        ([Reply("A long", stop="model_context_window_exceeded")], "limit", "context_full", "context"),
        ([Failure(400, "invalid_request_error", USAGE_LIMIT)], "failed", "model_unauthorized", "spend limit"),
        ([CONTRACT_CAP], "failed", "model_unauthorized", "spend limit"),
        (
            [Failure(400, "invalid_request_error", "Odd")],
            "failed",
            "model_rejected",
            "request id req_scripted",
        ),
        ([Reply("A", fault="permission_error")], "failed", "model_unauthorized", "request id req_scripted"),
    ],
)
def test_a_lasting_fault_ends_the_turn_with_its_cause(gateway, model, steps, status, code, words):
    model.script(*steps)
    events = gateway.stream("do it", url=DEMO_URL)
    [done] = named(events, "done")
    assert (done["status"], done["error"]["code"]) == (status, code)
    assert words in done["error"]["message"]
    assert len(model.requests) == len(steps)
    assert named(events, "tool_call") == []
    assert_next_turn_works(gateway, model, done["session_id"])


def test_an_unknown_stop_reason_fails_after_its_retries(own_gateway, model):
    model.script(*[Reply("Odd", click("Submit"), stop="new_reason")] * 2)
    with own_gateway(settings={"model.max_retries": 1}) as gateway:
        events = gateway.stream("do it", url=DEMO_URL)
        error = events[-1].data["error"]
        assert (error["code"], "new_reason" in error["message"]) == ("model_rejected", True)
        assert (len(model.requests), named(events, "tool_call")) == (2, [])
        assert_next_turn_works(gateway, model, events[-1].data["session_id"])


def test_a_key_with_no_workspace_needs_a_header(own_gateway, model):
    model.workspace = "wrkspc_made_up"
    with own_gateway() as gateway:
        assert "headers = { anthropic-workspace-id" in gateway.run("hi", "failed")["error"]["message"]
    model.rejections.clear()
    model.script("Hello.")
    headers = '{"anthropic-workspace-id": "wrkspc_made_up"}'
    with own_gateway(environment={"GLOVEBOX_PROVIDERS_ANTHROPIC_HEADERS": headers}) as gateway:
        gateway.run("hi", "completed")


@pytest.mark.parametrize("fault", ["stall", "pings"])
def test_a_stalled_stream_is_dropped_and_retried(own_gateway, model, fault):
    model.script(stalled := Reply("Working on it", fault=fault), "Whole.")
    with own_gateway(settings={"model.stall_s": 1}) as gateway:
        events = gateway.stream("do it")
    assert fault == "pings" or stalled.abandoned.wait(30)
    assert "timeout" in named(events, "retry")[0]["reason"]
    assert events[-1].data["text"] == "Whole."
    assert events[-1].data["usage"]["model_calls"] == 2


def test_a_provider_that_is_down_is_named(own_gateway, closed_port):
    settings = {"providers.anthropic.url": f"http://127.0.0.1:{closed_port}", "model.max_retries": 1}
    with own_gateway(settings=settings) as gateway:
        error = gateway.run("do it", "failed")["error"]
    assert error["code"] == "model_unavailable"
    assert "anthropic did not answer" in error["message"]


def test_a_provider_that_echoes_the_key_does_not_leak_it(gateway, model):
    model.script(Failure(401, "authentication_error", f"invalid key {model.key}"))
    assert "invalid key [key]" in gateway.run("do it", "failed")["error"]["message"]
    assert model.key not in gateway.log


def test_pause_turn_is_sent_back_and_stop_sequence_finishes(gateway, model):
    model.script(Reply("First half.", stop="pause_turn"), Reply("Second half.", stop="stop_sequence"))
    gateway.run("do it", "completed")
    assert model.requests[1]["messages"][-1]["role"] == "assistant"


def test_thinking_goes_back_unchanged(gateway, model):
    model.script(Reply(" ", fill("Name", "Ada")), "Done.")
    gateway.run("do it", "completed", url=DEMO_URL)
    thinking, use = model.requests[1]["messages"][1]["content"]
    assert (thinking["thinking"], use["name"]) == ("Thinking about message 1.", "browser_fill")


def test_broken_arguments_and_unknown_tools_are_answered_with_errors(gateway, model):
    broken, unknown = click("Submit") | {"raw_input": '{"target": '}, call("browser_teleport")
    model.script(Reply(broken), Reply(unknown), "Sorry.")
    gateway.run("do it", "completed", url=DEMO_URL)
    results = model.tool_results()
    assert "not a valid JSON object" in results[broken["id"]]["content"][0]["text"]
    assert results[unknown["id"]]["is_error"]


def test_a_repeated_call_id_does_not_run_twice(gateway, model, site):
    site.pages["/submit"] = site.pages["/form"]
    submit = click("Submit")
    model.script(Reply(submit), Reply(submit), "Done.")
    gateway.run("do it", "completed", url=f"{site.url}/form")
    assert len(site.submissions) == 1
