"""A turn outlives its sandbox and its gateway, and repeats no action."""

import signal

import httpx
import pytest

from harness.gateway import DEMO_URL, ENGINES, named
from harness.model import Reply, call, click, fill
from harness.site import FORM
from harness.waiting import wait_until

SUBMIT_IS_RISKY = {"approvals.risky_names": ["submit"]}
SIGNING_IN = (200, "<title>Account</title><label>Note <input></label>", {"Set-Cookie": "login=otter"})


def wait_for_approval(gateway, other_than=None):
    return wait_until(
        lambda: [one for one in gateway.items("/api/approvals") if one != other_than], "one waits"
    )[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_action_of_unknown_outcome_is_told_and_not_repeated(own_gateway, model, site, crash, engine):
    submit, never_run = click("Submit"), click("Back")
    model.script(Reply(fill("Name", "Ada"), submit, never_run), "It may have gone through.")
    site.accepting.clear()
    with own_gateway() as gateway:
        turn = gateway.begin("sign up", url=f"{site.url}/form", engine=engine)
        wait_until(lambda: site.submissions, "the form is submitted")
        seen = gateway.events(turn["session_id"])
        crash(gateway, turn["session_id"])
        done = gateway.finish(turn)
        rest = gateway.events(turn["session_id"], {"Last-Event-ID": str(seen[-1].id)})
        assert gateway.events(turn["session_id"]) == seen + rest
    assert (done["status"], done["usage"]["model_calls"], len(site.submissions)) == ("completed", 2, 1)
    assert [event.name for event in rest if event.name not in ("text", "retry")] == [
        "tool_result",
        "resumed",
        "done",
    ]
    assert "outcome is unknown" in model.result_text(submit)
    assert "Not run" in model.result_text(never_run)
    assert "not submitted is gone" in model.last_user_text()
    assert 'textbox "Name"' in model.last_user_text()


@pytest.mark.core
def test_the_page_and_cookies_of_the_last_step_come_back(own_gateway, model, site, crash):
    site.pages |= {"/": "<a href=/account>Account</a>", "/account": SIGNING_IN}
    model.script(Reply(click("Account")))
    cut = model.stall("Half a rep")
    model.script("You are in.")
    with own_gateway() as gateway:
        turn = gateway.begin("sign in", url=site.url)
        wait_until(lambda: named(gateway.events(turn["session_id"]), "text"), "the reply has begun")
        crash(gateway, turn["session_id"])
        assert gateway.finish(turn)["text"] == "You are in."
        names = [event.name for event in gateway.events(turn["session_id"])]
    assert cut.abandoned.wait(30)
    assert names[names.index("resumed") + 1] == "retry", "so that clients drop the half reply"
    assert (len(site.visits_to("/")), site.visits_to("/account")[1].headers["Cookie"]) == (1, "login=otter")


def test_queued_turns_keep_their_order_caller_and_settings(own_gateway, model, site):
    first = model.stall()
    secrets = {"PIN": {"value": "pin-value-7731", "domains": ["127.0.0.1"]}}
    with own_gateway() as gateway:
        token = gateway.new_key().new_token("ada", grants=["intent", "sandbox", "private_network"])
        running = token.begin("think", url=f"{site.url}/form")
        again = {"session_id": running["session_id"]}
        assert first.reached_fault.wait(30)
        token.begin('fill Name with "{{PIN}}" and click Submit', secrets=secrets, **again)
        last = token.begin(f"go to {site.url}/form", allowed_domains=["example.com"], **again)
        gateway.keep_port()
        model.script("Thought.")
        gateway.restart(signal.SIGKILL)
        assert "allowed_domains" in token.finish(last)["error"]["message"]
        events = token.events(running["session_id"])
        assert [done["status"] for done in named(events, "done")] == ["completed", "completed", "failed"]
        assert gateway.files_holding("pin-value-7731") == []
    assert site.submissions[0]["name"] == "pin-value-7731"
    assert "browser_evaluate" not in [tool["name"] for tool in model.requests[-1]["tools"]]


def test_the_tries_are_bounded_and_pages_that_may_be_the_cause_stay_shut(own_gateway, model, site, crash):
    with own_gateway(settings={"sandbox.max_resumes": 3}) as gateway:
        stalls = [model.stall() for _ in range(4)]
        turn = gateway.begin("think", url=f"{site.url}/form")
        for stall in stalls:
            assert stall.reached_fault.wait(30)
            crash(gateway, turn["session_id"])
        done = gateway.finish(turn)
        assert [one["attempt"] for one in named(gateway.events(turn["session_id"]), "resumed")] == [1, 2, 3]
        assert done["error"]["code"] in ("sandbox_lost", "gateway_stopped")
        assert "max_resumes" in done["error"]["message"]
        assert "keeps ending" in model.last_user_text()
        assert len(site.visits_to("/form")) == 3
        gateway.run(f"go to {DEMO_URL}", "completed", session_id=turn["session_id"])


def test_steps_and_cost_count_over_a_crash(own_gateway, model, crash):
    model.script(Reply(fill("Name", "Ada")))
    cut = model.stall()
    model.script(Reply(fill("Name", "Bo")))
    with own_gateway() as gateway:
        turn = gateway.begin("fill for ever", url=DEMO_URL, max_steps=2)
        assert cut.reached_fault.wait(30)
        crash(gateway, turn["session_id"])
        assert gateway.finish(turn)["error"]["code"] == "max_steps"

        cut = model.stall()
        turn = gateway.begin("think", max_cost_usd=0.1)
        wait_until(lambda: named(gateway.events(turn["session_id"]), "text"), "the reply has begun")
        crash(gateway, turn["session_id"])
        assert gateway.finish(turn)["error"]["code"] == "max_cost_usd", "the cut call may have cost it all"


def test_an_approval_is_asked_for_again_with_no_model(own_gateway, site, crash):
    with own_gateway(has_model=False, settings=SUBMIT_IS_RISKY) as gateway:
        turn = gateway.begin('fill Name with "Ada" and click Submit', url=f"{site.url}/form", confirm="risky")
        old = wait_for_approval(gateway)
        crash(gateway, turn["session_id"])
        new = wait_for_approval(gateway, old)
        assert (
            gateway.refusal("POST", f"/api/approvals/{old['approval_id']}", json={"approve": True})[:3]
            == "409"
        )
        assert site.submissions == []
        gateway.answer(new, True)
        assert gateway.finish(turn)["status"] == "completed"
        resolved = named(gateway.events(turn["session_id"]), "approval_resolved")
    assert [one["reason"] for one in resolved] == ["interrupted", "approved"]
    assert [one["name"] for one in site.submissions] == ["Ada"], "the lost field was filled in again"


def test_direct_steps_stop_where_the_page_cannot_be_brought_back(own_gateway, site, crash):
    site.pages["/form"] = "<span onclick=\"this.textContent='Second'\" role=tab>First</span>" + FORM
    with own_gateway(has_model=False, settings=SUBMIT_IS_RISKY) as gateway:
        turn = gateway.begin("click First, click Submit", url=f"{site.url}/form", confirm="risky")
        wait_for_approval(gateway)
        crash(gateway, turn["session_id"])
        assert gateway.finish(turn)["error"]["code"] == "sandbox_lost"
    assert site.submissions == []


def test_a_tool_call_that_is_cut_off_ends_as_unknown(own_gateway, site, crash):
    site.accepting.clear()
    with own_gateway() as gateway:
        gateway.keep_port()
        session_id = gateway.run(f"go to {site.url}/form")["session_id"]
        request = {"json": {"target": "Submit"}, "headers": {"Idempotency-Key": "once"}}
        path = f"/api/sessions/{session_id}/tools/browser_click"
        with pytest.raises(httpx.TimeoutException):
            gateway.http.post(path, timeout=0.2, **request)
        wait_until(lambda: site.submissions, "the form is submitted")
        crash(gateway, session_id)
        assert "outcome is unknown" in gateway.http.post(path, **request).json()["content"][0]["text"]
    assert len(site.submissions) == 1


def test_a_command_is_not_run_again(own_gateway, model, site, crash):
    site.accepting.clear()
    command = call("run_command", command=f"curl -s -d n=1 {site.url}/submit")
    model.script(Reply(call("write_file", path="a.txt", content="kept"), command))
    model.script(Reply(reading := call("run_command", command="cat a.txt")), "Done.")
    with own_gateway() as gateway:
        turn = gateway.begin("post it", shell=True)
        wait_until(lambda: site.submissions, "the command has posted")
        crash(gateway, turn["session_id"])
        assert gateway.finish(turn)["files"] == ["a.txt"]
    assert "outcome is unknown" in model.result_text(command)
    assert "kept" in model.result_text(reading)
    assert len(site.submissions) == 1


def test_a_turn_whose_time_ran_out_meanwhile_does_not_go_on(own_gateway, model):
    stall = model.stall()
    with own_gateway() as gateway:
        turn = gateway.begin("think")
        assert stall.reached_fault.wait(30)
        gateway.stop(signal.SIGKILL)
        gateway.edit_database("UPDATE turns SET standing = json_set(standing, '$.deadline_ms', 1)")
        assert gateway.start().finish(turn)["error"]["code"] == "timeout"
    assert len(model.requests) == 1


@pytest.mark.parametrize(("sync", "statuses"), [("normal", ["failed"] * 2), ("full", ["completed"] * 2)])
def test_after_a_power_cut_turns_go_on_only_if_every_commit_was_synced(own_gateway, model, sync, statuses):
    stall = model.stall()
    model.script("One.", "Two.")
    with own_gateway(settings={"storage.sync": sync}) as gateway:
        turns = [gateway.begin("think")]
        turns.append(gateway.begin("think again", session_id=turns[0]["session_id"]))
        assert stall.reached_fault.wait(30)
        gateway.stop(signal.SIGKILL)
        gateway.edit_database("UPDATE facts SET value = 'an earlier boot'")
        gateway.start()
        assert [gateway.finish(turn)["status"] for turn in turns] == statuses
        assert ("the machine went down" in gateway.log) == (sync == "normal")
