import json

import pytest

from harness.model import Reply, call

ROWS = "".join(
    f"<tr><td>{row}<td><a href=/item/{row}>Item {row} of the spring sale</a>" for row in range(900)
)


@pytest.mark.timeout(600)
def test_two_hundred_turns_on_a_large_page_do_not_grow(gateway, model, site):
    site.pages["/large"] = f"<table>{ROWS}</table>"
    session_id = gateway.run("scroll down", url=f"{site.url}/large")["session_id"]
    costs = []
    for turn in range(200):
        model.script(Reply(call("browser_read")), f"Answer {turn}.")
        intent = "My name is Ada." if turn == 0 else f"Question {turn}?"
        costs.append(gateway.run(intent, "completed", session_id=session_id)["usage"]["cost_usd"])
        if turn == 100:
            gateway.suspend(session_id)

    assert max(len(json.dumps(request)) for request in model.requests) < 330_000
    assert sum(costs[150:]) < 1.25 * sum(costs[50:100])
    read, written = (
        sum(usage[f"cache_{kind}_input_tokens"] for usage in model.usages) for kind in ("read", "creation")
    )
    assert read > 5 * written, "the cached prefix holds between compactions"
    last = json.dumps(model.requests[-1])
    assert all(words in last for words in ("My name is Ada.", "Answer 150.", "Question 199?"))


def test_one_turn_outlasts_a_model_that_is_smaller_than_the_config_says(gateway, model, site, engine):
    site.pages["/large"] = f"<table>{ROWS}</table>"
    model.context_tokens = 16_000
    model.script(
        *(Reply(call("browser_read", cursor=str(1000 * step))) for step in range(12)), "Read it all."
    )
    done = gateway.run("read on", "completed", url=f"{site.url}/large", context="Note 7731", engine=engine)
    assert model.overflows == 1, "it learns the limit"
    assert done["usage"]["model_calls"] == 13 + len(model.summary_requests)
    assert all("read on" in text and "Note 7731" in text for text in map(json.dumps, model.requests))


def test_a_request_that_can_never_fit_fails_and_the_session_goes_on(gateway, model):
    model.context_tokens = 16_000
    done = gateway.run("read this", "limit", context="word " * 30_000)
    assert done["error"]["code"] == "context_full"
    model.script("Hello.")
    gateway.run("hi", "completed", session_id=done["session_id"])


def test_many_tall_screenshots_are_dropped_before_the_api_refuses_them(gateway, model, site):
    site.pages["/tall"] = (
        "<body style='height:2100px'>"
        "<script>setInterval(() => (document.body.innerText = Date.now()), 9)</script>"
    )
    model.script(*(Reply(call("browser_screenshot", full_page=True)) for _ in range(23)), "Seen.")
    gateway.run("look", "completed", url=f"{site.url}/tall")
    assert all('"image"' in json.dumps(request["messages"][-1]) for request in model.requests[1:])
