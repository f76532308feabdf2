"""Other words for a recorded job."""

import json

import pytest

from harness.gateway import ENGINES, take_until
from harness.loopback import Handler, LoopbackServer
from harness.model import Reply, call, click, fill


def record_sign_up(replay, model, **fields):
    model.script(Reply(fill("Name", "Ada"), click("Submit")), "Done.")
    replay('sign up "Ada" for the club', **fields)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_model_runs_an_offered_recording_with_one_call(replay, model, site, engine):
    record_sign_up(replay, model, engine=engine)
    model.script(Reply(running := call("run_recording", recording=1, values=["Bo"])), "Done.")
    done = replay("Bo wants to join the club", engine=engine)
    assert "Recording 1" in model.last_user_text(-2)
    assert "2 of its 2 steps ran" in model.result_text(running)
    assert (done["model_calls"], [one["name"] for one in site.submissions]) == (2, ["Ada", "Bo"])


def test_each_offered_step_waits_for_its_approval(replay, caller, model, site):
    record_sign_up(replay, model)
    model.script(Reply(call("run_recording", recording=1, values=["Bo"])), "It was declined.")
    with caller.streaming("Bo joins the club", url=f"{site.url}/form", replay=True, confirm="all") as events:
        for words, approves in (("Name", True), ("Submit", False)):
            approval = take_until(events, "approval")[-1].data
            assert words in approval["summary"]
            caller.answer(approval, approves)
        take_until(events, "done")
    assert len(site.submissions) == 1


def test_nearness_alone_never_acts(replay, model, site):
    record_sign_up(replay, model)
    model.script("That recording would do the opposite.")
    assert replay('do not sign up "Bo" for the club')["calls"] == []
    assert "Recording 1" in model.last_user_text()
    assert len(site.submissions) == 1


def test_it_is_offered_only_to_its_caller_on_its_site_with_replay(replay, gateway, model, site):
    record_sign_up(replay, model)
    model.script("No.", "No.", "No.")
    intent = "sign up Bo for the club, please"
    gateway.new_key().run(intent, url=f"{site.url}/form", replay=True)
    replay(intent, url=f"http://localhost:{site.port}/form")
    replay(intent, replay=False)
    assert "Recording 1" not in json.dumps([request["messages"] for request in model.requests[-3:]])


def test_an_offered_recording_stops_where_the_page_differs(replay, model, site):
    record_sign_up(replay, model)
    site.pages["/form"] = site.pages["/form"].replace("Submit", "Delete account")
    model.script(Reply(running := call("run_recording", recording=1, values=["Bo"])), "It has changed.")
    replay("Bo wants to join the club")
    assert model.tool_results()[running["id"]]["is_error"]
    assert len(site.submissions) == 1


class _Embeddings(Handler):
    def do_POST(self):
        texts = json.loads(self.read_body())["input"]
        self.server.texts += texts
        data = [{"embedding": [0, 1] if "weather" in text else [1, 0]} for text in texts]
        self.answer(200, json.dumps({"data": data}).encode(), "application/json")


def test_with_embeddings_meaning_counts_and_no_value_is_sent(own_gateway, model, site):
    with LoopbackServer(_Embeddings) as server:
        server.texts = []
        provider = {"providers.vectors.url": server.url, "providers.vectors.api": "openai"}
        with own_gateway(settings=provider | {"model.embeddings": "vectors/small"}) as gateway:
            here = {"url": f"{site.url}/form", "replay": True}
            record_sign_up(lambda intent: gateway.run(intent, **here), model)
            model.script("No.", "No.")
            gateway.run('enrol "Bo"', **here)
            gateway.run("sign up for the club's weather", **here)
    assert ["Recording 1" in model.last_user_text(at) for at in (-2, -1)] == [True, False]
    assert not [text for text in server.texts if "Ada" in text or "Bo" in text]
