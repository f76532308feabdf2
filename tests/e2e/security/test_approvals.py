"""Actions that wait for a person, judged by what the site receives."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.gateway import named, take_until
from harness.model import Reply, click
from harness.waiting import wait_until

LOGIN = """<form method=post action=/submit id=f>
<label>User <input name=user></label> <label>Word <input type=password name=word value=set></label>
<label>Realm <select onchange="f.submit()"><option>A<option>B</select></label>
<label><input type=checkbox onchange="f.requestSubmit()"> Go at once</label>
<button id=go accesskey=g
 style="position:fixed;left:0;top:200px;width:100px;height:50px">Continue</button></form>
<label for=go>Onward</label> <div onclick="f.submit()">Proceed</div>
<a href="#" onclick="fetch('/submit', {method: 'POST'})">Later</a> <a href=/form>Help</a>"""
SEND = "onclick=\"fetch('/submit', {method: 'POST', body: 'row=' + this.parentNode.firstChild.data})\""
SHOP = f"""<ul><li>Kettle <button {SEND}>Delete</button><li>Teapot <button {SEND}>Buy now</button></ul>
<div><label>Message <textarea onkeydown="event.key == 'Enter' && s.click()"></textarea></label>
<button id=s {SEND} aria-label=Send>➤</button></div> <button>Sender details</button>
<label><input type=checkbox> Send me news</label>
<form method=post action=/submit><label>Number <input autocomplete=cc-number></label>
<button>Next</button></form>
<label>Photo <input type=file onchange="fetch('/submit', {{method: 'POST'}})"></label>
<button onclick="confirm('Really delete it?') && fetch('/submit', {{method: 'POST'}})">Tidy</button>"""


def fields(**values):
    return {
        "fields": [{"target": target.replace("_", " "), "value": value} for target, value in values.items()]
    }


RISKY = {
    "click submit": (LOGIN, "click", {"target": "Continue"}, "password field"),
    "click a point": (LOGIN, "click", {"x": 50, "y": 225}, "password field"),
    "click its label": (LOGIN, "click", {"target": "Onward"}, "password field"),
    "Enter in a field": (LOGIN, "press", {"target": "User", "keys": "return"}, "password field"),
    "a typed line end": (LOGIN, "press", {"target": "User", "text": "ada\n"}, "password field"),
    "Tab and Space": (LOGIN, "press", {"target": "Go at once", "keys": "Tab Space"}, "password field"),
    "a typed space": (LOGIN, "press", {"target": "Continue", "text": " "}, "password field"),
    "an access key": (LOGIN, "press", {"keys": "Alt+g"}, "password field"),
    "a scripted element": (LOGIN, "click", {"target": "Proceed"}, "password field"),
    "a scripted link": (LOGIN, "click", {"target": "Later"}, "password field"),
    "a select that submits": (LOGIN, "fill", fields(Realm="B"), "password field"),
    "a checkbox that submits": (LOGIN, "fill", fields(Go_at_once=True), "password field"),
    "a drag on the spot": (LOGIN, "drag", {"from": "Continue", "to": "Continue"}, "Continue"),
    "in a frame": (
        '<iframe src="/login" height=400></iframe>',
        "click",
        {"target": "Continue"},
        "password field",
    ),
    "buy": (SHOP, "click", {"target": "Buy now"}, 'Click button "Buy now" in "Teapot"'),
    "within": (SHOP, "click", {"target": "Delete", "within": "kettle"}, 'in "Kettle", within "kettle"'),
    "a long press": (
        SHOP,
        "click",
        {"target": "Buy now", "hold_s": 0.1},
        'down for 0.1 s on button "Buy now"',
    ),
    "delete by key": (SHOP, "press", {"target": "Delete", "keys": "Enter"}, "Kettle"),
    "Enter in a chat box": (SHOP, "press", {"target": "Message", "keys": "Enter"}, '"Send"'),
    "a card form": (SHOP, "click", {"target": "Next"}, "payment field"),
    "an upload": (SHOP, "upload", {"target": "Photo", "paths": ["me.png"]}, 'Upload "me.png"'),
    "a script": (SHOP, "evaluate", {"script": "fetch('/submit', {method: 'POST'}).then(() => 1)"}, "fetch("),
}


@pytest.fixture
def on_page(gateway, site):
    def open_page(html, **settings):
        site.pages |= {"/page": html, "/login": LOGIN}
        return gateway.run("scroll down", url=f"{site.url}/page", confirm="risky", **settings)["session_id"]

    return open_page


def call_and_answer(gateway, session_id, tool, arguments, approve, meanwhile=lambda: None):
    """Returns the approval that the call waited for, and its result."""
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(gateway.tool, session_id, f"browser_{tool}", **arguments)
        wait_until(lambda: result.done() or gateway.items("/api/approvals"), "an approval waits")
        assert not result.done(), result.result()
        (approval,) = gateway.items("/api/approvals")
        meanwhile()
        gateway.answer(approval, approve)
        return approval, result.result(30)


@pytest.mark.parametrize("case", RISKY)
def test_a_risky_action_happens_only_after_a_yes(gateway, site, on_page, case):
    html, tool, arguments, words = RISKY[case]
    session_id = on_page(html)
    gateway.http.put(f"/api/sessions/{session_id}/files/me.png", content=b"me")
    approval, result = call_and_answer(gateway, session_id, tool, arguments, False)
    assert words in approval["summary"]
    assert f"on 127.0.0.1:{site.port}" in approval["summary"]
    assert result["isError"]
    assert "declined" in result["content"][0]["text"]
    gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/page")
    assert site.submissions == []

    _, result = call_and_answer(gateway, session_id, tool, arguments, True)
    assert not result["isError"] or tool == "drag", result
    wait_until(lambda: site.submissions, "the site hears of it")
    assert len(site.submissions) == 1


def test_harmless_actions_do_not_wait(gateway, site, on_page):
    session_id = on_page(SHOP)
    gateway.run(
        'fill Message with "pay me", check Send me news, click Sender details',
        "completed",
        session_id=session_id,
    )
    gateway.tool_text(session_id, "browser_press", target="Message", text="two words")
    gateway.run(
        f'go to {site.url}/login, fill Word with "x", click Help, click Submit',
        "completed",
        session_id=session_id,
    )
    assert named(gateway.events(session_id), "approval") == []


def test_a_risky_dialog_and_a_second_submission_wait_too(gateway, site, on_page):
    session_id = on_page(SHOP)
    gateway.tool_text(session_id, "browser_click", target="Tidy")
    approval, _ = call_and_answer(gateway, session_id, "dialog", {"accept": True}, False)
    assert "Really delete it?" in approval["summary"]
    gateway.tool_text(session_id, "browser_dialog", accept=False)
    call_and_answer(gateway, session_id, "click", {"target": "Next"}, True)
    call_and_answer(gateway, session_id, "navigate", {"go": "reload"}, False)
    assert len(site.submissions) == 1


@pytest.mark.parametrize(
    "change", ["li.firstChild.data = 'Yacht '", "li.innerHTML += ''", "location = '/login'"]
)
def test_a_yes_is_for_that_element_as_it_was(gateway, site, on_page, change):
    script = f"""<script>const li = document.querySelector("li");
        const poll = setInterval(async () => {{
            if ((await fetch("/cue")).ok) {{ clearInterval(poll); {change}; fetch("/changed"); }}
        }}, 20)</script>"""
    session_id = on_page(SHOP + script)

    def swap():
        site.pages["/cue"] = "now"
        wait_until(
            lambda: site.visits_to("/login" if "location" in change else "/changed"), "the page changes"
        )

    _, result = call_and_answer(gateway, session_id, "click", {"target": "Delete"}, True, swap)
    assert result["isError"]
    assert "changed" in result["content"][0]["text"]
    assert site.submissions == []


@pytest.mark.core
def test_confirm_all_asks_once_for_each_action_and_never_for_a_look(gateway, site):
    intent = f'go to {site.url}/form, fill Name with "Ada", check Terms and conditions'
    intent += ", scroll down, press Tab, click Submit"
    with gateway.streaming(intent, confirm="all", voice=True) as events:
        seen = []
        for event in events:
            seen.append(event)
            if event.name == "approval":
                gateway.answer(event.data, True)
    assert seen[-1].data["status"] == "completed"
    assert [a["call_id"] for a in named(seen, "approval")] == [c["call_id"] for c in named(seen, "tool_call")]
    assert (
        named(seen, "approval")[1]["summary"] == f'Fill textbox "Name" with "Ada", on 127.0.0.1:{site.port}.'
    )
    assert sum("approval" in said["text"] for said in named(seen, "say")) == 6
    gateway.tool_text(seen[0].data["session_id"], "browser_snapshot")


def test_no_answer_is_a_no_and_the_model_is_told(own_gateway, model, site):
    site.pages["/page"] = SHOP
    with own_gateway(settings={"approvals.timeout_s": 0.2, "approvals.risky_names": ["tidy"]}) as gateway:
        key = gateway.new_key(confirm="risky")
        model.script(Reply(click("Buy now"), click("Tidy")), "I could not.")
        events = key.stream("tidy up", url=f"{site.url}/page")
        (resolved,) = named(events, "approval_resolved")
        assert (resolved["approved"], resolved["reason"]) == (False, "expired")
        assert "nobody approved it in time" in model.last_user_text()
        assert key.refusal(
            "POST", f"/api/approvals/{resolved['approval_id']}", json={"approve": True}
        ).startswith("409")
        assert [entry["kind"] for entry in gateway.items("/api/audit")[:2]] == [
            "approval_resolved",
            "approval_requested",
        ]


@pytest.mark.core
@pytest.mark.parametrize("ending", ["cancel", signal.SIGTERM, signal.SIGKILL])
def test_a_cancel_or_a_restart_is_a_no(own_gateway, site, ending):
    site.pages["/page"] = SHOP
    with own_gateway() as gateway:
        with gateway.streaming("click Buy now", url=f"{site.url}/page", confirm="risky") as events:
            start, *_, approval = (event.data for event in take_until(events, "approval"))
        if ending == "cancel":
            gateway.http.post(f"/api/sessions/{start['session_id']}/cancel")
        else:
            gateway.restart(ending)
        assert gateway.refusal(
            "POST", f"/api/approvals/{approval['approval_id']}", json={"approve": True}
        ).startswith("409")
        events = gateway.events(start["session_id"])
        assert [resolved["approved"] for resolved in named(events, "approval_resolved")] == [False]
        assert named(events, "tool_result")[0]["text"].startswith("Not done")
        if ending != "cancel":
            (again,) = wait_until(lambda: gateway.items("/api/approvals"), "the turn goes on, and asks again")
            gateway.answer(again, False)
        gateway.run(
            "click Sender details", "completed", session_id=start["session_id"], url=f"{site.url}/page"
        )
        assert site.submissions == []
