"""The agent's questions, in the side panel."""

import json

import pytest

from extension.chrome import ORIGIN
from extension.panel import FAKE_SPEECH, Panel
from harness.model import Reply, call
from harness.waiting import wait_until

SECRET = "Zq73-made-up"

# Refuses the field as a gateway without questions does.
OLDER_GATEWAY = """{
  const usualFetch = fetch;
  const error = {code: "invalid_request", message: '"interactive" is an unknown field.', request_id: "req_1"};
  globalThis.fetch = async (request) => (await request.clone().text()).includes('"interactive"')
    ? Object.defineProperty(Response.json({error}, {status: 400}), "url", {value: request.url})
    : usualFetch(request);
}"""


@pytest.fixture
def panel(chrome, user, tab):
    chrome.connect(user.url, user.credential)
    yield Panel(chrome)
    for found in chrome.find(f"{ORIGIN}/panel/"):
        chrome.browser.send("Target.closeTarget", targetId=found["id"])
    wait_until(lambda: not chrome.find(f"{ORIGIN}/panel/"), "the panel closes")


def speak(panel, words):
    panel.key("keyDown", "Alt+M")
    panel.target.evaluate(f"hear({json.dumps(words)})")
    panel.key("keyUp", "Alt+M")


def test_speech_and_typing_answer_a_question_but_never_a_secret_one(panel, model):
    model.script(
        Reply(call("ask_user", question="Which size?", choices=["Small", "Large"])),
        Reply(call("ask_user", question="Which city?")),
        Reply(call("ask_user", question="Your password?", secret="PASSWORD")),
        "Thank you.",
    )
    panel.target.evaluate(FAKE_SPEECH)
    speak(panel, "order a shirt")
    panel.target.wait_for("spoken.some((sentence) => sentence.includes('Which size?'))")
    panel.wait_for("Large")
    panel.photograph("question")
    speak(panel, "the middle one")
    panel.wait_for("Which city?")
    panel.ask("Oslo")

    panel.wait_for("The model never sees your answer")
    panel.target.evaluate("globalThis.recognition = null")
    panel.press("Alt+M")
    assert panel.target.evaluate("recognition === null"), "the microphone stays shut"
    panel.click("What to do")
    panel.ask(SECRET)
    assert panel.target.evaluate("document.querySelector('textarea').value") == ""
    panel.fill("Your secret answer", SECRET)
    panel.press("Enter")
    panel.wait_for("4 model calls")
    assert panel.target.evaluate("document.querySelectorAll('.intent').length") == 1
    told = json.dumps(model.requests)
    assert [words in told for words in ("the middle one", "Oslo", SECRET)] == [True, True, False]
    assert SECRET not in panel.text + "".join(panel.target.evaluate("spoken"))


def test_an_older_gateway_gets_the_intent_without_the_field(panel, model):
    model.script("Hello from before.")
    panel.target.evaluate(OLDER_GATEWAY + "undefined")
    panel.ask("say hello")
    panel.wait_for("Hello from before.")
