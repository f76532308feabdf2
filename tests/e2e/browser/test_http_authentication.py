"""Basic and Digest authentication, as a dialog."""

import base64
import json

import pytest

from browser.driving import PageServer
from harness.gateway import named, take_until
from harness.guarded import PASSWORD, behind_basic, behind_digest
from harness.model import Reply, call

pytestmark = pytest.mark.sandbox_only("a user's browser asks the user")
RIGHT = {"username": "ada", "password": PASSWORD}


@pytest.fixture
def guarded():
    """A server of its own, as the browser remembers a sign-in by its origin."""
    with PageServer() as server:
        yield server


@pytest.mark.parametrize("behind", [behind_basic, behind_digest])
def test_a_page_asks_and_a_wrong_password_is_told(browser, guarded, behind):
    guarded.pages |= {"/staff/a": behind("<a href=b>Inside</a>"), "/staff/b": behind("Further in")}
    asked = browser.refuses.navigate(url=f"{guarded.url}/staff/a")
    assert f'{guarded.url} asks for a user name and password (HTTP authentication, realm "Staff")' in asked
    assert "browser_dialog" in browser.refuses.snapshot()
    assert '"password" are needed' in browser.refuses.dialog(accept=True)
    for _ in range(2):
        assert "password is wrong" in browser.refuses.dialog(accept=True, username="ada", password="guess")
    result = browser.dialog(**RIGHT)
    assert 'link "Inside"' in result
    assert PASSWORD not in result
    assert "Further in" in browser.click("Inside")
    assert "No HTTP sign-in dialog" in browser.refuses.dialog(**RIGHT)
    assert browser.gateway.files_holding(PASSWORD) == []


def test_it_can_be_dismissed_or_left_and_holds_up_no_other_tab(browser, guarded):
    guarded.pages |= {"/staff": behind_basic("Inside"), "/empty": behind_basic("Inside", refusal=b"")}
    guarded.pages["/token"] = 401, b"No token", "text/html", {"WWW-Authenticate": "Bearer"}
    assert "dialog" not in browser.refuses.navigate(url=f"{guarded.url}/token")
    assert "sign-in dialog" in browser.refuses.navigate(url=f"{guarded.url}/empty")
    assert "Dismissed" in browser.dialog(accept=False)
    browser.refuses.navigate(url=f"{guarded.url}/staff")
    assert "Keep out" in browser.dialog(accept=False)
    browser.refuses.navigate(url=f"{guarded.url}/staff")
    assert "Elsewhere" in browser.show("Elsewhere")
    browser.refuses.navigate(url=f"{guarded.url}/staff")
    assert "Elsewhere" in browser.tabs(action="open", url=f"{browser.server.url}/page")


def test_a_frame_asks(browser, guarded):
    guarded.pages["/staff"] = behind_basic("Inside the frame")
    browser.show(
        f"<button onclick=\"$('iframe').src = '{guarded.url}/staff'\">Load</button><iframe></iframe>"
    )
    assert f"{guarded.url} asks" in browser.click("Load")
    browser.dialog(**RIGHT)
    browser.wait(text="Inside the frame")


def test_a_scripts_request_asks(browser, guarded):
    guarded.pages["/data"] = behind_basic("Figures")
    guarded.pages[
        "/app"
    ] = """<button onclick="fetch('/data').then((reply) => this.after('Got ' + reply.status))"
        >Load</button>"""
    browser.navigate(url=f"{guarded.url}/app")
    assert "sign-in dialog" in browser.click("Load")
    result = browser.dialog(**RIGHT)
    if "Do again what made it" in result:  # the headless shell lets a site's first challenge fail
        result = browser.click("Load")
    assert "Got 200" in result


def test_a_form_is_sent_again_with_the_answer_and_a_large_request_passes(browser, guarded):
    guarded.pages["/order"] = behind_basic(lambda request: f"Took {len(request.body)} bytes")
    guarded.pages["/form"] = """<form method=post action=/order><input type=hidden name=a value=bc>
        <button>Order</button></form>"""
    browser.navigate(url=f"{guarded.url}/form")
    assert "sign-in dialog" in browser.result("click", target="Order")["content"][0]["text"]
    assert "Took 4 bytes" in browser.dialog(**RIGHT)
    guarded.pages["/large"] = """<body><script>fetch('/order', {method: 'POST', body: 'x'.repeat(1e6)})
        .then((reply) => reply.text()).then((text) => document.body.append(text.slice(-18)))</script>"""
    browser.navigate(url=f"{guarded.url}/large")
    browser.wait(text="Took 1000000 bytes")


def test_secrets_go_only_to_their_domains_and_are_asked_for_again_after_a_resume(
    place, gateway, model, server, guarded
):
    echo = behind_basic(lambda request: f"Inside, with {request.headers['Authorization']}")
    guarded.pages["/staff"] = server.pages["/staff"] = echo
    secrets = {"WORD": {"value": PASSWORD, "domains": [f"127.0.0.1:{guarded.port}"]}}
    replies = []
    for site in (server, guarded):
        replies.append(Reply(call("browser_navigate", url=f"{site.url}/staff")))
        replies.append(Reply(call("browser_dialog", accept=True, username="ada", password="{{WORD}}")))
    model.script(*replies, "Done.")
    with gateway.streaming("sign in", secrets=secrets, confirm="risky", replay=True) as events:
        for site in (server, guarded):
            approval = take_until(events, "approval")[-1].data
            assert f'Sign in to {site.url} as "ada"' in approval["summary"]
            gateway.answer(approval, True)
        session_id = list(events)[-1].data["session_id"]
    _, elsewhere, _, inside = (result["text"] for result in named(gateway.events(session_id), "tool_result"))
    assert "is only for" in elsewhere
    assert "Inside, with Basic {{WORD}}" in inside
    assert server.visits.count("/staff") == 1

    gateway.suspend(session_id)
    assert "sign-in dialog" in gateway.tool(session_id, "browser_snapshot")["content"][0]["text"]
    events = [event.data for event in gateway.events(session_id)]
    told = json.dumps([model.requests, events], ensure_ascii=False) + gateway.log
    for spelling in (PASSWORD, base64.b64encode(f"ada:{PASSWORD}".encode()).decode().rstrip("=")):
        assert spelling not in told
        assert gateway.files_holding(spelling) == []
