"""Messages are checked with the Standard Webhooks library."""

import signal

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from harness.model import Reply, call
from harness.waiting import wait_until
from saved_tasks.driving import Owner


@pytest.fixture
def hook(site):
    site.pages["/hook"] = "Taken"
    return {"url": f"{site.url}/hook"}


def received(site, secret, count):
    wait_until(lambda: len(site.visits_to("/hook")) >= count, f"{count} messages have come")
    return [Webhook(secret).verify(visit.body, dict(visit.headers)) for visit in site.visits_to("/hook")]


@pytest.mark.core
def test_a_task_tells_of_an_approval_a_run_and_a_batch(owner, site, hook):
    secret = owner.put(owner.step(approval=True), webhook=hook)["webhook"]["secret"]
    run = owner.run()
    (waiting,) = received(site, secret, 1)
    assert (waiting["type"], waiting["data"]["run_id"]) == ("approval.waiting", run["run_id"])
    owner.caller.answer(waiting["data"], True)
    assert received(site, secret, 2)[1]["data"] == owner.end_of(run)

    assert "secret" not in owner.put(webhook=hook)["webhook"]
    batch = owner.batch(["Bo", "Cy"])
    messages = received(site, secret, 3)
    assert [message["type"] for message in messages[1:]] == ["run.completed", "batch.completed"]
    assert messages[2]["data"] == batch
    with pytest.raises(WebhookVerificationError):
        received(site, "whsec_" + "A" * 32, 3)


def test_a_plain_intent_tells_of_its_question_and_its_end(owner, site, hook, model):
    model.script(Reply(call("ask_user", question="Which one?")), "The red one.")
    turn = owner.caller.begin("choose", interactive=True, webhook=hook)
    secret = owner.answer_to("GET", "/api/webhooks/secret")["secret"]
    (waiting,) = received(site, secret, 1)
    assert (waiting["type"], waiting["data"]["text"]) == ("question.waiting", "Which one?")
    owner.caller.reply(waiting["data"], "Red")
    ended = received(site, secret, 2)[1]
    assert (ended["type"], ended["data"]) == ("turn.completed", owner.caller.finish(turn))


def test_a_message_outlasts_a_refusal_and_a_crash(own_gateway, site, hook):
    site.pages["/hook"] = (503, "Busy", {})
    with own_gateway() as gateway:
        owner = Owner(gateway, site)
        secret = owner.put(webhook=hook)["webhook"]["secret"]
        owner.run()
        wait_until(lambda: gateway.items("/api/webhooks/deliveries")[0]["attempts"], "one try is recorded")
        gateway.stop(signal.SIGKILL)
        site.pages["/hook"] = "Taken"
        gateway.start()
        (delivery,) = wait_until(
            lambda: [
                one for one in gateway.items("/api/webhooks/deliveries") if one["status"] == "delivered"
            ],
            "it is delivered",
            60,
        )
    statuses = [attempt["status"] for attempt in delivery["attempts"]]
    assert (statuses[0], statuses[-1]) == (503, 200)
    assert {message["type"] for message in received(site, secret, 2)} == {"run.completed"}
    assert {visit.headers["webhook-id"] for visit in site.visits_to("/hook")} == {delivery["delivery_id"]}


def test_gone_ends_the_tries_and_a_person_can_send_it_again(owner, site, hook):
    site.pages["/hook"] = (410, "Gone", {})
    secret = owner.put(webhook=hook)["webhook"]["secret"]
    owner.run()
    (delivery,) = wait_until(
        lambda: [one for one in owner.caller.items("/api/webhooks/deliveries") if one["status"] == "failed"],
        "it has failed",
    )
    owner.answer_to("POST", f"/api/webhooks/deliveries/{delivery['delivery_id']}/retry")
    first, second = received(site, secret, 2)
    assert first == second


def test_the_egress_rules_hold(gateway, site, hook):
    body = {"steps": [{"intent": "press Tab"}], "webhook": hook}
    for key in (gateway.new_key(["intent", "sandbox"]), gateway.new_key(allowed_domains=["example.com"])):
        assert "webhook" in key.refusal("PUT", "/api/tasks/a", json=body)
    by_name = Owner(gateway.new_key(["intent", "sandbox"]), site)
    by_name.put({"intent": "press Tab"}, webhook={"url": f"http://localhost:{site.port}/hook"})
    by_name.run()
    attempts = wait_until(
        lambda: by_name.caller.items("/api/webhooks/deliveries")[0]["attempts"], "it is tried"
    )
    assert "blocked" in attempts[0]["error"]
    assert site.visits == []
    gateway.http.delete(f"/api/keys/{by_name.caller.key_id}").raise_for_status()


def test_a_plain_intent_tells_of_an_approval_and_gives_its_secret(owner, site, hook):
    turn = owner.caller.begin("click Submit", url=f"{site.url}/form", confirm="all", webhook=hook)
    (waiting,) = received(site, turn["webhook"]["secret"], 1)
    assert (waiting["type"], waiting["data"]["session_id"]) == ("approval.waiting", turn["session_id"])
    owner.caller.answer(waiting["data"], True)
    assert received(site, turn["webhook"]["secret"], 2)[1]["type"] == "turn.completed"
