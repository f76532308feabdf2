"""A reply that is no answer is no success, and a history that the provider refuses is mended."""

import json

import pytest

from harness.gateway import DEMO_URL, named
from harness.model import Failure, Reply, call, fill


def refused(message, **details):
    return Failure(400, "invalid_request_error", message, {}, details or None)


SIGNATURE = refused("messages.1.content.0: The block is bound to a different conversation.")
PICTURE = refused("messages.2: At least one is too large.", error_code="image_dimensions_too_large")
OTHER = refused("messages.1.content.2: this block is not valid.")


def test_an_empty_reply_is_asked_again_and_then_fails(gateway, model, engine):
    model.script(Reply(), "Here.", Reply(" "), Reply(), Reply(), "Back.")
    events = gateway.stream("hi", engine=engine)
    assert (len(named(events, "retry")), events[-1].data["text"]) == (1, "Here.")
    assert "Your reply was empty" in model.last_user_text()
    session_id = events[0].data["session_id"]
    error = gateway.run("again", "failed", session_id=session_id)["error"]
    assert (error["code"], "empty reply" in error["message"]) == ("model_rejected", True)
    gateway.run("once more", "completed", session_id=session_id)


def test_a_refusal_and_silence_go_to_the_fallback(own_gateway, model, engine):
    with own_gateway(settings={"model.fallback": ["claude-opus-5-6"]}) as gateway:
        for steps in ([Reply("I", stop="refusal")], [Reply()] * 3, [Reply("Half", stop="new_reason")]):
            model.script(*steps, "From Opus.")
            done = gateway.run("hi", "completed", engine=engine)
            assert (done["text"], done["model"]) == ("From Opus.", "claude-opus-5-6")


@pytest.mark.parametrize(
    ("failure", "gone", "kept"),
    [
        (SIGNATURE, ['"thinking"'], ['"image"', '"tool_use"']),
        (PICTURE, ['"thinking"', '"image"'], ['"tool_use"']),
        (OTHER, ['"thinking"', '"image"', '"tool_use"'], ["browser_screenshot"]),
    ],
    ids=["signature", "picture", "other"],
)
def test_a_refused_history_is_mended_for_good(gateway, model, engine, failure, gone, kept):
    model.script(Reply(fill("Name", "Ada"), call("browser_screenshot")), failure, "Done.", "Still here.")
    events = gateway.stream("look", url=DEMO_URL, engine=engine)
    assert (events[-1].data["text"], len(named(events, "tool_call"))) == ("Done.", 2)
    assert "mended" in named(events, "retry")[0]["reason"]
    sent = json.dumps(model.requests[-1]["messages"])
    assert [word for word in gone + kept if word in sent] == kept

    gateway.suspend(session_id := events[0].data["session_id"])
    gateway.run("again", "completed", session_id=session_id)
    assert ('"image"' in json.dumps(model.requests[-1]["messages"])) == ('"image"' in kept)


def test_a_history_is_mended_once_and_the_next_turn_goes_further(gateway, model):
    model.script(Reply(call("browser_snapshot")), SIGNATURE, SIGNATURE, SIGNATURE, "Back.")
    done = gateway.run("look", "failed", url=DEMO_URL)
    assert (done["error"]["code"], len(model.requests)) == ("model_rejected", 3)
    gateway.run("again", "completed", session_id=done["session_id"])
    assert len(model.requests[-1]["messages"]) == 1


def test_a_first_message_has_nothing_to_mend(gateway, model):
    model.script(OTHER)
    gateway.run("hi", "failed")
    assert len(model.requests) == 1


def test_an_answer_after_words_that_cite_a_ref_needs_no_repair(gateway, model):
    model.script('The list [e3] shows {"n": 1} at first, and so: {"n": 2} (see [e4])')
    assert gateway.run("count", "completed", output_schema={"type": "object"})["output"] == {"n": 2}
