"""ask_user, through the routes."""

import json

import pytest

from harness.gateway import ENGINES, named, take_until
from harness.model import Reply, call, click, fill
from harness.waiting import wait_until
from harness.watcher import Watcher


def ask(question="Which colour?", **arguments):
    return call("ask_user", question=question, **arguments)


def answer_path(question):
    return f"/api/questions/{question['question_id']}"


@pytest.mark.parametrize("engine", ENGINES)
def test_without_interactive_a_question_ends_the_turn(gateway, model, site, engine):
    model.script(Reply(ask(choices=["Red", "Green"]), click("Submit")), "Green it is.")
    done = gateway.run("sign up", "completed", url=f"{site.url}/form", engine=engine)
    assert (done["text"], done["question"]) == (
        "Which colour?",
        {"text": "Which colour?", "choices": ["Red", "Green"]},
    )
    assert site.submissions == []
    assert "question" not in gateway.run("green", "completed", session_id=done["session_id"])


@pytest.mark.parametrize("engine", [pytest.param("native", marks=pytest.mark.core), *ENGINES[1:]])
def test_a_turn_waits_for_its_answer(gateway, model, engine):
    asking = ask(choices=["Red", "Green"])
    model.script(Reply(asking), "Teal it is.")
    with gateway.streaming("choose", interactive=True, voice=True, engine=engine) as events:
        question = take_until(events, "question")[-1].data
        assert next(events).data["text"] == "Which colour? The choices are: Red, Green."
        assert gateway.items("/api/questions")[0]["choices"] == question["choices"] == ["Red", "Green"]
        for body in {}, {"answer": " "}, {"answer": "x" * 10_001}:
            assert gateway.refusal("POST", answer_path(question), json=body).startswith(
                '400 invalid_request: "answer"'
            )
        gateway.reply(question, "Teal, please")
        rest = list(events)
    assert named(rest, "question_resolved")[0]["reason"] == "answered"
    assert model.result_text(asking).startswith('The user answered: "Teal, please"')
    assert rest[-1].data["text"] == "Teal it is."
    assert gateway.refusal("POST", answer_path(question), json={"answer": "Red"}).startswith("409")
    assert gateway.items("/api/questions") == []


def test_the_clock_stands_still_until_the_question_expires(own_gateway, model):
    asking = ask()
    model.script(Reply(asking), "No answer.")
    with own_gateway(settings={"approvals.question_timeout_s": 3.5}) as gateway:
        session_id = gateway.new_session()
        gateway.tool(session_id, "browser_snapshot")
        events = gateway.stream("choose", session_id=session_id, interactive=True, timeout_s=3)
    assert named(events, "question_resolved")[0]["reason"] == "expired"
    assert events[-1].data["status"] == "completed"
    assert "Nobody answered" in model.result_text(asking)


@pytest.mark.core
def test_a_secret_answer_reaches_its_site_and_never_the_model(gateway, model, site):
    elsewhere = fill("Name", "{{CODE}}")
    model.script(
        Reply(
            ask("The code?", secret="CODE"),
            fill("Name", "{{CODE}}"),
            call("browser_snapshot"),
            click("Submit"),
        ),
        Reply(call("browser_navigate", url="http://demo.glovebox.internal/"), elsewhere),
        "Sent.",
    )
    with gateway.streaming("sign in", url=f"{site.url}/form", interactive=True) as events:
        question = take_until(events, "question")[-1].data
        assert (question["secret"], question["site"]) == ("CODE", "127.0.0.1")
        assert "3 to 4096" in gateway.refusal("POST", answer_path(question), json={"answer": "x"})
        gateway.reply(question, "493-817")
        rest = list(events)
    assert site.submissions[0]["name"] == "493-817"
    assert "is only for 127.0.0.1" in model.result_text(elsewhere)
    assert "493-817" not in json.dumps(model.requests) + str(rest) + gateway.log
    assert gateway.files_holding("493-817") == []


def test_a_secret_needs_a_site_and_a_free_name(gateway, model, site):
    calls = [
        ask(secret="A"),
        call("browser_navigate", url=f"{site.url}/form"),
        ask(secret="PIN"),
        ask(secret="a b"),
    ]
    model.script(*map(Reply, calls), "No.")
    secrets = {"PIN": {"value": "7731", "domains": ["example.com"]}}
    assert named(gateway.stream("ask", interactive=True, secrets=secrets), "question") == []
    for at, words in (0, "Open the page"), (2, "has a secret of that name"), (3, "1 to 64 letters"):
        assert words in model.result_text(calls[at])


@pytest.mark.core
def test_a_link_gives_one_takeover_and_nothing_else(gateway, model, site):
    site.pages["/in"] = (
        "<button style='width:200px;height:200px' onclick=\"innerText = 'Signed in'\">Sign in</button>"
    )
    asking = ask("Please sign in.", takeover=True)
    model.script(Reply(asking), "Thanks.")
    turn = gateway.begin("go in", url=f"{site.url}/in", interactive=True)
    (question,) = wait_until(lambda: gateway.items("/api/questions"), "the question waits")
    assert (
        named(gateway.events(turn["session_id"]), "question")[0]["takeover_url"] == question["takeover_url"]
    )
    base, token = question["takeover_url"].split("/#takeover=")
    assert base == gateway.url
    assert gateway.acting_as(token).refusal("GET", f"/api/sessions/{turn['session_id']}").startswith("401")
    for session_id, key in (gateway.new_session(), token), (turn["session_id"], token[:-1] + "x"):
        with Watcher(gateway.url, session_id, key) as stranger:
            assert stranger.receive("refused")["code"] == "unauthenticated"

    with Watcher(gateway.url, turn["session_id"], token) as person:
        person.take_over()
        assert person.status["question"] == "Please sign in."
        person.send("files", paths=["a.txt"])
        assert person.receive("error")["code"] == "not_granted"
        person.click(50, 50)
        person.send("hand_back")
        assert gateway.finish(turn)["status"] == "completed"
    assert 'button "Signed in"' in model.result_text(asking)
    with Watcher(gateway.url, turn["session_id"], token) as late:
        assert "no longer works" in late.receive("refused")["message"]
    assert gateway.files_holding(token.split(".")[1]) == []
