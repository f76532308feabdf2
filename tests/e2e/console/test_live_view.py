"""Watching a browser and taking it over, at the socket."""

import json
import os
import signal

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from console.pages import BUTTON, FIELD, PLACED, serve_code_form
from harness.gateway import DEMO_URL, named, take_until
from harness.model import Reply, call, click
from harness.sandboxes import Sandbox
from harness.waiting import wait_until
from harness.watcher import Watcher

CODE = "738291"


def opened(gateway, url, **fields):
    session_id = gateway.new_session(**fields)
    gateway.tool_text(session_id, "browser_navigate", url=url)
    return session_id


def assert_nowhere(words, gateway, model, session_id):
    assert words not in json.dumps([event.data for event in gateway.events(session_id)])
    assert words not in json.dumps(model.requests) + json.dumps(gateway.items("/api/audit")) + gateway.log
    assert gateway.files_holding(words) == []


def test_frames_follow_the_page_and_come_only_when_asked_for(backend, gateway, site):
    site.pages["/red"] = "<title>Red</title><body bgcolor=red>"
    site.pages["/blue"] = """<title>Blue</title><script>let n = 0; (function step() {
        document.bgColor = ++n < 30 ? `#00${n + 10}00` : "blue";
        if (n < 30) requestAnimationFrame(step) })()</script>"""
    session_id = opened(gateway, f"{site.url}/red")
    with Watcher(gateway.url, session_id) as slow, Watcher(gateway.url, session_id) as quick:
        slow.receive("frame")
        quick.wait_for_colour((255, 0, 0))
        gateway.tool_text(session_id, "browser_tabs", action="open", url=f"{site.url}/blue")
        quick.wait_for_colour((0, 0, 255))
        slow.wait_for(title="Blue", url=f"{site.url}/blue")
        assert len(slow.frames) == 1
        slow.wait_for_colour((0, 0, 255))
        assert len(slow.frames) == 2, "it skips to the latest"
    with Watcher(gateway.url, session_id) as later:
        later.wait_for_colour((0, 0, 255))
        gateway.suspend(session_id)
        later.wait_for(browser="none")


@pytest.mark.core
def test_the_agent_waits_is_told_and_never_learns_what_was_typed(gateway, model, site):
    planned = Reply(click("Verify"), fault="stall")
    model.script(planned, Reply(click("Go on")), "Signed in.")
    turn = gateway.begin("sign in", url=serve_code_form(site), replay=True, screenshots=True)
    assert planned.reached_fault.wait(30)
    with Watcher(gateway.url, turn["session_id"]) as person:
        person.take_over()
        planned.release.set()
        person.click(*FIELD)
        person.press(*CODE[:3], "x", "Backspace", *CODE[3:], "Enter")
        person.wait_for(title="Welcome")
        assert named(gateway.events(turn["session_id"]), "tool_call") == []
        person.hand_back()
    assert gateway.finish(turn)["text"] == "Signed in."
    assert [visit.path for visit in site.visits_to("/verify")] == [f"/verify?code={CODE}"]
    events = gateway.events(turn["session_id"])
    stale, fresh = named(events, "tool_result")
    assert stale["text"].startswith("Not done")
    assert "A person took over" in stale["text"]
    assert "You gave {{typed}}" in stale["text"]
    assert not fresh["is_error"]
    assert fresh["has_screenshot"]
    assert [event["reason"] for event in named(events, "takeover_ended")] == ["handed_back"]
    assert gateway.items("/api/recordings") == [], "they would lack the person's part"

    gateway.suspend(turn["session_id"])
    model.script("Still here.")
    gateway.run("where are we?", "completed", session_id=turn["session_id"])
    assert len(site.visits_to("/verify")) == 1
    assert_nowhere(CODE, gateway, model, turn["session_id"])


def test_a_code_in_six_boxes_is_hidden_and_other_fields_are_not(gateway, site):
    box = '<input aria-label="Digit" maxlength=1 oninput="this.nextElementSibling.focus()">'
    site.pages["/boxes"] = f'<title>Boxes</title>{box * 6}<input aria-label="City" value="Paris">'
    session_id = opened(gateway, f"{site.url}/boxes")
    with Watcher(gateway.url, session_id) as person:
        person.take_over()
        person.press("Tab", *CODE)
        person.hand_back()
    snapshot = gateway.tool_text(session_id, "browser_snapshot")
    assert snapshot.count('value="{{typed}}"') == 6
    assert 'value="Paris"' in snapshot
    assert gateway.tool(session_id, "browser_evaluate", script="document.querySelector('input').value")[
        "isError"
    ]


def test_a_wait_gives_way_and_goes_on_after(gateway, model, site):
    model.script(Reply(call("browser_wait", text="Welcome", timeout_s=30)), "Done.")
    with gateway.streaming("wait for me", url=serve_code_form(site)) as events:
        session_id = take_until(events, "tool_call")[0].data["session_id"]
        with Watcher(gateway.url, session_id) as person:
            person.take_over()
            person.click(*FIELD)
            person.send("text", text=CODE)
            person.click(*BUTTON)
            person.wait_for(title="Welcome")
            person.hand_back()
        rest = list(events)
    assert [result["is_error"] for result in named(rest, "tool_result")] == [False]
    assert rest[-1].data["status"] == "completed"
    assert_nowhere(CODE, gateway, model, session_id)


def test_control_waits_for_the_action_under_way_and_a_callers_steps_run_after(gateway, site):
    site.accepting.clear()
    turn = gateway.begin("click Submit and go back", url=f"{site.url}/form")
    wait_until(lambda: site.submissions, "the click is under way")
    with Watcher(gateway.url, turn["session_id"]) as person:
        person.send("take_over")
        person.wait_for(control="pending")
        person.send("text", text="too soon")
        assert person.receive("error")["code"] == "conflict"
        site.accepting.set()
        person.wait_for(control="person", title="Thanks")
        person.click(5, 5)
        assert len(named(gateway.events(turn["session_id"]), "tool_call")) == 1
        person.hand_back()
    assert gateway.finish(turn)["status"] == "completed"


def test_an_approved_action_is_not_done_after_a_person_has_acted(gateway, site):
    with gateway.streaming("click Submit", url=f"{site.url}/form", confirm="all") as events:
        start, *_, approval = (event.data for event in take_until(events, "approval"))
        with Watcher(gateway.url, start["session_id"]) as person:
            person.take_over()
            gateway.answer(approval, True)
            person.click(600, 600)
            person.hand_back()
        assert "a person used the browser" in list(events)[-1].data["error"]["message"]
    assert site.submissions == []


def test_taking_over_wakes_the_browser_and_saves_a_login_through_a_popup(gateway, site):
    opening = f"confirm('Sure?') && window.open('{serve_code_form(site)}')"
    site.pages["/start"] = f'{PLACED}<body bgcolor=red><button onclick="{opening}">'
    session_id = gateway.new_session(profile="by hand")
    with Watcher(gateway.url, session_id) as person:
        person.wait_for(browser="none")
        person.take_over()
        person.send("navigate", url=f"{site.url}/start")
        person.wait_for(url=f"{site.url}/start")
        person.wait_for_colour((255, 0, 0))
        person.click(*BUTTON)
        person.wait_for(dialog={"type": "confirm", "message": "Sure?"})
        person.send("dialog", accept=True)
        person.wait_for(title="Code")
        person.send("navigate", url=f"{site.url}/verify")
        person.wait_for(title="Welcome")
        person.hand_back()
    gateway.suspend(session_id)
    opened(gateway, f"{site.url}/form", profile="by hand")
    assert site.visits_to("/form")[-1].headers["Cookie"] == "signed_in=yes"


@pytest.mark.core
def test_a_takeover_ends_when_it_is_left_alone_or_the_browser_goes(own_gateway, needs_root):
    with (
        own_gateway(settings={"approvals.timeout_s": 1}) as gateway,
        Watcher(gateway.url, opened(gateway, DEMO_URL)) as person,
    ):
        person.take_over()
        person.wait_for(control="agent")
        assert gateway.items("/api/audit", kind="takeover_ended")[0]["message"] == "expired"
    with own_gateway() as gateway, Watcher(gateway.url, session_id := opened(gateway, DEMO_URL)) as person:
        person.take_over()
        turn = gateway.begin('fill Name with "Ada"', session_id=session_id)
        os.kill(Sandbox(gateway, session_id).agent, signal.SIGKILL)
        assert gateway.finish(turn)["status"] == "completed"
        person.wait_for(control="agent", browser="live")


@pytest.mark.core
def test_a_waiting_turn_can_be_cancelled(gateway):
    session_id = opened(gateway, DEMO_URL)
    with Watcher(gateway.url, session_id) as person:
        person.take_over()
        turn = gateway.begin("click Submit", session_id=session_id)
        assert gateway.http.post(f"/api/sessions/{session_id}/cancel").json()["cancelled"]
        assert named(gateway.events(session_id), "tool_call")[-1]["turn_id"] != turn["turn_id"]
        person.send("navigate", url="file:///etc/passwd")
        assert person.receive("error")["code"] == "invalid_request"
        assert person.status["control"] == "person"


def test_only_its_caller_watches_a_session_and_only_while_the_key_holds(gateway):
    key = gateway.new_key()
    session_id = opened(key, DEMO_URL)
    refused = {
        "unauthenticated": "gbx_wrong",
        "not_found": gateway.new_key().credential,
    }
    for code, credential in refused.items():
        with Watcher(gateway.url, session_id, credential) as stranger:
            assert stranger.receive("refused")["code"] == code
            assert stranger.frames == []
    with pytest.raises(InvalidStatus, match="403"):
        Watcher(gateway.url, session_id, key.credential, origin="https://elsewhere.example")
    with Watcher(gateway.url, session_id, key.credential, origin=gateway.url) as own:
        own.receive("frame")
        gateway.http.delete(f"/api/keys/{key.key_id}").raise_for_status()
        with pytest.raises(ConnectionClosed):
            own.receive("nothing")
