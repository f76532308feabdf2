"""Scripts, notes and questions across a crash."""

import json
import signal

from harness.gateway import named
from harness.model import Reply, call, click, fill
from harness.waiting import wait_until


def test_a_script_is_not_run_again_and_the_model_is_told_how_far_it_got(own_gateway, model, site, crash):
    site.accepting.clear()
    script = call("run_script", script='browser.fill({"Name": "Ada"})\nbrowser.click("Submit")\nprint("end")')
    model.script(Reply(script), "It may have been sent.")
    with own_gateway() as gateway:
        turn = gateway.begin("sign up", url=f"{site.url}/form")
        wait_until(lambda: site.submissions, "the form is sent")
        crash(gateway, turn["session_id"])
        assert gateway.finish(turn)["status"] == "completed"
        events = gateway.events(turn["session_id"])
    told = model.result_text(script)
    assert "it is not run again" in told
    assert 'Filled textbox "Name"' in told
    assert '2. click {"target":"Submit"} failed: The outcome is unknown' in told
    assert len(site.submissions) == 1
    calls, results = (
        [one["call_id"] for one in named(events, name)] for name in ("tool_call", "tool_result")
    )
    assert results == [*calls[1:], calls[0]]


def test_a_question_outlasts_a_crash_and_its_secret_a_second(own_gateway, model, site, crash):
    question = call("ask_user", question="The code?", secret="CODE")
    model.script(Reply(call("note", text="Plan: ask, then fill.")), Reply(question))
    stalled = model.stall()
    model.script(Reply(fill("Name", "{{CODE}}"), click("Submit")), "Sent.")
    with own_gateway() as gateway:
        turn = gateway.begin("sign in", url=f"{site.url}/form", interactive=True)
        (asked,) = wait_until(lambda: gateway.items("/api/questions"), "the question waits")
        crash(gateway, turn["session_id"])
        wait_until(lambda: named(gateway.events(turn["session_id"]), "resumed"), "the turn goes on")
        assert gateway.items("/api/questions") == [asked]
        gateway.reply(asked, "493-817")
        assert stalled.reached_fault.wait(30)
        crash(gateway, turn["session_id"])
        assert gateway.finish(turn)["status"] == "completed"
        events = gateway.events(turn["session_id"])
        assert gateway.files_holding("493-817") == []
    assert site.submissions[0]["name"] == "493-817"
    assert "{{CODE}}" in model.result_text(question)
    assert "Plan: ask, then fill." in json.dumps(model.requests[-1])
    assert "493-817" not in json.dumps(model.requests)
    assert (len(named(events, "question")), len(named(events, "question_resolved"))) == (1, 1)


def test_a_turn_can_be_cancelled_while_its_question_waits_in_a_new_gateway(own_gateway, model):
    question = call("ask_user", question="Which?")
    model.script(Reply(question), "Hello.", "Hello again.")
    with own_gateway() as gateway:
        session_id = gateway.begin("choose", interactive=True)["session_id"]
        wait_until(lambda: gateway.items("/api/questions"), "the question waits")
        gateway.restart(signal.SIGTERM)
        gateway.wait_for_log("sandbox attached")
        gateway.run("hi", "completed", session_id=session_id, interrupt=True)
        gateway.suspend(session_id)
        gateway.run("hi", "completed", session_id=session_id)
    assert "before anyone answered" in model.result_text(question)
