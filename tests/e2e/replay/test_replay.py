"""The second time is free."""

import json

import pytest

from harness.gateway import ENGINES, named
from harness.model import Reply, call, click, fill
from harness.waiting import wait_until

SIGN_UP = 'sign up "{}" in green, and accept the terms'


def script_sign_up(model, name="Ada"):
    fields = [("Name", name), ("Colour", "Green"), ("Terms and conditions", True)]
    filling = call("browser_fill", fields=[{"target": target, "value": value} for target, value in fields])
    model.script(Reply(click("No such button")), Reply(call("browser_snapshot"), filling, click("Submit")))
    model.script("You are member 4471.")


@pytest.mark.parametrize("engine", ENGINES)
def test_the_same_intent_with_another_value_needs_no_model(replay, caller, model, site, engine):
    script_sign_up(model)
    assert replay(SIGN_UP.format("Ada"), engine=engine)["replay"] is None
    second = replay(SIGN_UP.format("O'Brien ⟦1⟧ <b>"), engine=engine)
    assert (second["model_calls"], second["replay"]["steps"], second["replay"]["difference"]) == (0, 2, None)
    assert site.submissions[1] == {"name": "O'Brien ⟦1⟧ <b>", "colour": "Green", "terms": "on"}
    assert "4471" not in json.dumps(caller.events(second["session_id"]), default=vars)

    model.script("It was O'Brien.")
    caller.run("who was that?", "completed", session_id=second["session_id"])
    assert "Brien" in model.last_user_text(), "later turns know of the steps"


def test_recordings_are_listed_and_deleted_and_hold_no_value(replay, caller, model):
    script_sign_up(model, "Walrus")
    first = replay(SIGN_UP.format("Walrus"))
    replay(SIGN_UP.format("Bo"))
    caller.http.delete(f"/api/sessions/{first['session_id']}").raise_for_status()
    (recording,) = caller.items("/api/recordings")
    assert (recording["intent"], recording["uses"]) == ("sign up ⟦1⟧ in green, and accept the terms", 1)
    assert [[target["name"] for target in step["targets"]] for step in recording["steps"]] == [
        ["Name", "Colour", "Terms and conditions"],
        ["Submit"],
    ]
    assert "Walrus" not in json.dumps(recording)
    path = f"/api/recordings/{recording['recording_id']}"
    assert caller.http.delete(path).status_code == 204
    assert caller.refusal("DELETE", path).startswith("404")
    model.script("Asked again.")
    assert replay(SIGN_UP.format("Cy"))["calls"] == []


def test_a_recording_is_for_one_caller_site_intent_and_context(replay, caller, gateway, model, site):
    script_sign_up(model)
    replay(SIGN_UP.format("Ada"))
    intent, here = SIGN_UP.format("Bo"), {"url": f"{site.url}/form", "replay": True}
    for who, words, fields in [
        (gateway.new_key(), intent, here),
        (caller.new_token("someone"), intent, here),
        (caller, intent + " twice", here),
        (caller, intent, here | {"url": here["url"].replace("127.0.0.1", "localhost")}),
        (caller, intent, here | {"context": "Green means red."}),
        (caller, intent, here | {"instructions": "Never sign up."}),
        (caller, intent, here | {"replay": False}),
    ]:
        model.script("Nothing done.")
        assert who.run(words, "completed", **fields)["text"] == "Nothing done."
    assert len(site.submissions) == 1


def test_only_a_completed_turn_that_asked_for_it_is_recorded(caller, model, site):
    model.script(Reply(click("Submit")), "Done.", Reply(click("Submit"), call("task_failed", reason="No.")))
    caller.run("send it", "completed", url=f"{site.url}/form")
    caller.run("send it", "failed", url=f"{site.url}/form", replay=True)
    assert caller.items("/api/recordings") == []


def test_secrets_are_parameters(replay, caller, model, site):
    def secrets(name, value):
        return {name: {"value": value, "domains": ["127.0.0.1"]}}

    model.script(Reply(fill("Name", "{{FIRST}}"), click("Submit")), "Done.")
    replay("sign in as {{FIRST}}", secrets=secrets("FIRST", "first-value-5501"))
    assert replay("sign in as {{OTHER}}", secrets=secrets("OTHER", "other-value-7702"))["model_calls"] == 0
    assert [one["name"] for one in site.submissions] == ["first-value-5501", "other-value-7702"]
    assert "value-" not in json.dumps(caller.items("/api/recordings"))


@pytest.mark.parametrize("approve", [True, False])
def test_approvals_still_apply(replay, caller, model, site, approve):
    site.pages["/form"] = site.pages["/form"].replace("<button>", "<input type=password title=PIN><button>")
    script_sign_up(model)
    replay(SIGN_UP.format("Ada"))
    model.script("You said no.")
    turn = caller.begin(SIGN_UP.format("Bo"), url=f"{site.url}/form", replay=True, confirm="risky")
    (approval,) = wait_until(lambda: caller.items("/api/approvals"), "the approval waits")
    assert len(site.submissions) == 1
    caller.answer(approval, approve)
    assert caller.finish(turn)["usage"]["model_calls"] == int(not approve)
    assert len(site.submissions) == 1 + approve
    assert approve or "declined" in model.last_user_text()


@pytest.mark.parametrize(
    ("intent", "fields", "answers"),
    [
        ("send the form and tell me my number", {}, ["It is 101.", "It is 102."]),
        ("¿cuál es mi número?", {}, ["Es 101.", "Es 102."]),
        ("send the form", {"output_schema": {"type": "integer"}}, ["101", "102"]),
    ],
)
def test_an_answer_comes_from_one_model_call_on_the_final_page(replay, model, site, intent, fields, answers):
    site.pages["/submit"] = lambda _: f"<h1>Thanks</h1><p>Your number is {100 + len(site.submissions)}</p>"
    model.script(Reply(click("Submit")), *answers)
    replay(intent, **fields)
    second = replay(intent, **fields)
    assert (second["text"], second["model_calls"], second["replay"]["difference"]) == (answers[1], 1, None)
    assert "Your number is 102" in model.last_user_text()
    assert "101" not in json.dumps(model.requests[-1]["messages"]).replace(str(site.port), "")


def test_the_model_mends_a_recording_from_the_first_difference(replay, model, site):
    model.script(Reply(fill("Name", "Ada"), click("Submit")), "Done.", Reply(click("Join")), "Done.")
    replay('enrol "Ada"')
    site.pages["/form"] = site.pages["/form"].replace(">Submit<", ">Join<")
    second = replay('enrol "Bo"')
    assert (second["replay"]["steps"], second["model_calls"]) == (1, 2)
    assert 'no button "Submit"' in second["replay"]["difference"]
    assert "<already_done>" in model.last_user_text(-2)
    assert replay('enrol "Cy"')["model_calls"] == 0
    assert [one["name"] for one in site.submissions] == ["Ada", "Bo", "Cy"]


def test_frames_dialogs_keys_and_late_pages_are_replayed(replay, model, site):
    site.pages[
        "/start"
    ] = """<button onclick="setTimeout(() => holder.innerHTML = '<iframe src=/inner></iframe>', 400)"
        >Open</button><div id=holder></div>"""
    site.pages["/inner"] = (
        "<label>Note <input onchange=\"fetch('/submit', {method: 'POST', body: 'n=' + value})\">"
    )
    site.pages["/ask"] = (
        "<form method=post action=/submit onsubmit=\"return confirm('Sure?')\"><input name=q title=Query>"
    )
    model.script(Reply(click("Open"), call("browser_wait", text="Note"), fill("Note", "one")))
    model.script(
        Reply(
            call("browser_navigate", url=f"{site.url}/ask"), call("browser_press", target="Query", text="one")
        )
    )
    model.script(
        Reply(call("browser_press", keys="Enter")), Reply(call("browser_dialog", accept=True)), "Done."
    )
    replay('note and send "one"', "/start")
    second = replay('note and send "two"', "/start")
    assert (second["model_calls"], second["replay"]["steps"]) == (0, 7), second["replay"]
    assert site.submissions[2:] == [{"n": "two"}, {"q": "two"}]


def test_recordings_expire_and_survive_a_restart(own_gateway, model, site):
    model.script(Reply(click("Submit")), "Done.")
    with own_gateway(settings={"storage.retention_s": 3600}) as gateway:
        gateway.run("send it", "completed", url=f"{site.url}/form", replay=True)
        gateway.restart()
        assert (
            named(gateway.stream("send it", url=f"{site.url}/form", replay=True), "replay")[0]["steps"] == 1
        )
        gateway.stop()
        gateway.edit_database("UPDATE recordings SET used_ms = 1")
        gateway.start().wait_for_log("recordings=1")
        assert gateway.items("/api/recordings") == []


def test_a_step_keeps_what_it_was_within(replay, model, site):
    form = "<h2>{0}</h2><form method=post action=/submit><button name=part value={0}>Clear</button></form>"
    site.pages["/parts"] = "".join(f"<section>{form.format(part)}</section>" for part in ("Cart", "Wishes"))
    model.script(Reply(call("browser_click", target="Clear", within="Wishes")), "Cleared.")
    replay('clear my "Wishes"', "/parts")
    second = replay('clear my "Cart"', "/parts")
    assert (second["model_calls"], second["calls"][0]["input"]["within"]) == (0, "Cart")
    assert site.submissions == [{"part": "Wishes"}, {"part": "Cart"}]
