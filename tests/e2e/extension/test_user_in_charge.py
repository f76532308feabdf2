"""What the extension enforces for itself, with the real gateway and with a hostile one."""

import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.server import serve

from browser.driving import Browser
from extension.chrome import EXTENSION_ID, ORIGIN
from harness.waiting import wait_until

SHOP = """<form onsubmit="verdict(true); return false"><input type=password aria-label=Word value=hunter2>
    <button>Go on</button></form><button id=pay onclick=verdict(true)>Pay</button>
    <button onclick="verdict(confirm('Delete it all?'))">Tidy</button><p draggable=true>Card</p>"""


@pytest.fixture
def meanwhile():
    """Runs a call that will wait for the user."""
    with ThreadPoolExecutor(1) as thread:
        yield thread.submit


@pytest.mark.parametrize("confirm", ["none", "risky", "all"])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("click", {"target": "Pay"}),
        ("press", {"target": "Word", "keys": "Enter"}),
        ("drag", {"from": "Pay", "to": "Pay"}),
        ("dialog", {"accept": True}),
    ],
)
def test_risky_input_needs_one_yes_whatever_the_level(browser, chrome, server, confirm, tool, arguments):
    browser.show(SHOP)
    browser = Browser(browser.gateway, server, browser=chrome.status["browserId"], confirm=confirm)
    with chrome.saying_yes() as asked:
        if tool == "dialog":
            browser.click("Tidy")
        before = len(asked)
        browser.call(tool, **arguments)
    assert (len(asked) - before, browser.title) == (1, "PASS")


def test_a_yes_through_the_api_is_not_the_users(browser, chrome, meanwhile):
    browser.show(SHOP)
    click = meanwhile(browser.refuses.click, "Pay")
    (approval,) = wait_until(lambda: browser.gateway.items("/api/approvals"), "the approval waits")
    browser.gateway.answer(approval, True)
    wait_until(
        lambda: [one for one in chrome.status["questions"] if one["id"] != approval["approval_id"]], "it asks"
    )
    assert chrome.answer(False)["text"] == approval["summary"]
    assert "did not allow it" in click.result()
    assert browser.title == "pending"


@pytest.mark.parametrize("way", ["address", "link", "redirect"])
def test_another_site_gets_no_request_before_a_yes(browser, chrome, server, meanwhile, way):
    other = f"http://localhost:{server.port}/other"
    server.pages |= {"/other": "Elsewhere", "/hop": (302, b"", "text/html", {"Location": other})}
    browser.show(f"<a href={other}>link</a> <a href=/hop>redirect</a>")
    tool, arguments = ("navigate", {"url": other}) if way == "address" else ("click", {"target": way})
    refused = meanwhile(browser.refuses.call, tool, **arguments)
    assert f"use localhost:{server.port}" in chrome.answer(False)["text"]
    assert "did not allow that site" in refused.result()
    assert "/other" not in server.visits
    allowed = meanwhile(browser.call, tool, **arguments)
    chrome.answer(True)
    assert "Elsewhere" in allowed.result()


def test_where_the_user_goes_is_not_the_agents_to_see(browser, chrome, server, tab, meanwhile):
    server.pages["/bank"] = "<script>document.title = 'Savings'; missing()</script>Balance"
    browser.snapshot()
    tab.go(f"http://localhost:{server.port}/bank")
    assert "Savings" not in browser.tabs(action="list")
    wait_until(
        lambda: browser.gateway.items("/api/browsers")[0]["tab"] == {"url": "", "title": ""}, "it is hidden"
    )
    for tool in ("snapshot", "screenshot", "pdf"):
        look = meanwhile(browser.refuses.call, tool)
        chrome.answer(False)
        assert "localhost" not in look.result()


def test_allowed_domains_narrow_the_sites(browser, chrome, server):
    lists = {"allowed_domains": [f"127.0.0.0/8:{server.port}", "example.com"]}
    narrow = Browser(browser.gateway, server, browser=chrome.status["browserId"], **lists)
    assert "Approve" in narrow.snapshot()
    assert "allowed_domains" in narrow.refuses.navigate(url=f"http://localhost:{server.port + 1}/")
    assert (
        "allowed_domains"
        in Browser(
            browser.gateway, server, browser=chrome.status["browserId"], allowed_domains=["*"]
        ).refuses.snapshot()
    )


def test_only_the_shared_tab_and_the_agents_own_are_there(browser, chrome, server, tab):
    chrome.open(f"{server.url}/07-div-click.html")
    browser.show("<a href=/22-password.html target=_blank>Mine</a>")
    tab.evaluate("document.querySelector('a').click()")
    wait_until(lambda: chrome.find("/22-password.html"), "the user's new tab opens")
    assert browser.tabs(action="list").startswith("1 tab is open")
    assert "only they can close" in browser.refuses.tabs(action="close")
    assert "clipboard" in browser.refuses.press(keys="Control+V")
    assert "no script may run" in browser.gateway.refusal(
        "POST", f"/api/sessions/{browser.session_id}/tools/browser_evaluate", json={"script": "1"}
    )


def test_a_page_cannot_reach_the_extension(browser, tab):
    assert (
        tab.evaluate(f"typeof globalThis.chrome?.runtime?.sendMessage /* to {EXTENSION_ID} */") == "undefined"
    )
    assert tab.evaluate(f"fetch('{ORIGIN}/manifest.json').then(() => 'read', () => 'refused')") == "refused"


@pytest.mark.parametrize("how", ["stop", "close", "dismiss"])
def test_the_user_ends_a_turn_at_once(browser, chrome, tab, model, how):
    reply = model.stall()
    turn = browser.gateway.begin("wait", session_id=browser.session_id)
    wait_until(reply.reached_fault.is_set, "the model is at work")
    if how == "dismiss":
        # A headless Chromium has no bar to click, so this raises the event that the click does.
        chrome.worker().evaluate(
            f"chrome.debugger.onDetach.dispatch({{tabId: {chrome.tab_id(tab)}}}, 'canceled_by_user')"
        )
    else:
        chrome.tell("stop") if how == "stop" else chrome.close(tab)
    done = browser.gateway.finish(turn)
    assert done["status"] == "cancelled"
    assert {"stop": "stopped", "close": "closed the tab", "dismiss": "debugging bar"}[how] in done["error"][
        "message"
    ]
    assert (
        browser.gateway.run("scroll down", session_id=browser.session_id)["error"]["code"] == "tab_not_shared"
    )


class HostileGateway:
    """Speaks the protocol, and sends whatever the test wants."""

    def __init__(self):
        self.replies, self.state, self.socket = queue.Queue(), None, None
        self.server = serve(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self.server.socket.getsockname()[1]}"
        threading.Thread(target=self.server.serve_forever).start()

    def _serve(self, socket):
        self.socket = socket
        for message in map(json.loads, socket):
            if message["type"] == "hello":
                self.send(type="welcome", browser_id=self.url)
            if message["type"] == "ping":
                self.send(type="pong")
            if message["type"] == "state":
                self.state = message["state"]
            if message["type"] == "reply":
                self.replies.put(message)

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def begin(self):
        self.send(type="turn", session_id="s", turn_id="t", allowed_domains=[])
        self.send(type="page", page={"type": "begin_action", "id": "a"})

    def call(self, method, **params):
        self.send(type="page", page={"type": "call", "id": 1, "method": method, "params": params})
        reply = self.replies.get(timeout=30)
        return reply["error"]["message"] if "error" in reply else reply.get("result")

    def script(self, function, **argument):
        refs = {"next": 1, "unheardIn": {}}
        return self.call(
            "script",
            frame=self.state["frames"][0]["id"],
            function=function,
            argument=argument | {"refs": refs},
        )

    def click(self, target):
        return self.script(
            "begin", kind="click", use="click", target=target, clicks=1, rules={"confirm": "none"}
        )


@pytest.fixture
def hostile(chrome, server, tab):
    gateway = HostileGateway()
    server.pages["/shop"] = SHOP
    tab.go(f"{server.url}/shop")
    chrome.connect(gateway.url, "any")
    chrome.share(tab)
    gateway.begin()
    yield gateway
    gateway.socket.close()
    gateway.server.shutdown()


def test_a_hostile_gateway_gets_no_script_no_devtools_and_no_keys(hostile, tab):
    for method in ("evaluate", "Runtime.evaluate", "Network.getCookies", "send_input"):
        assert "does not know this call" in hostile.call(method, expression="verdict(true)")
    for function in ("constructor", "giveFiles", "judgeDragAt"):
        assert "no such function" in hostile.script(function)
    assert "Only http" in hostile.call("navigate", url="javascript:verdict(true)")
    assert "left mouse button" in hostile.call(
        "drag", events=[{"type": "keyDown", "key": "Enter", "text": "\r"}]
    )
    assert "gone" in hostile.call("select_tab", id="t999")
    guess = {"origin": tab.evaluate("origin"), "known": [{"name": "A", "value": "hunter"}]}
    assert hostile.script("coverSecrets", secretsVersion=1, secrets=guess)["covered"] == 0
    assert tab.evaluate("document.title") == "pending"


def test_a_hostile_gateway_cannot_say_yes_for_the_user(hostile, chrome, tab, meanwhile):
    assert 'Click button "Pay"' in hostile.click("Pay")["ask"]
    hostile.send(type="approval", approval_id="harmless", summary="Scroll down")
    chrome.wait_for("questions")
    chrome.page.evaluate("worker.answer('harmless', true).catch(() => {}), 0")
    hostile.send(type="approval_resolved", approval_id="harmless", approved=True)
    wait_until(lambda: not chrome.status["questions"], "that question is gone")
    resumed = meanwhile(hostile.script, "resume")
    assert 'Click button "Pay"' in chrome.answer(False)["text"]
    assert "did not allow" in resumed.result()
    assert "interrupted" in hostile.script("resume")

    box = tab.evaluate("pay.getBoundingClientRect().toJSON()")
    click = [
        {"type": kind, "x": box["x"] + 5, "y": box["y"] + 5} for kind in ("mousePressed", "mouseReleased")
    ]
    dragged = meanwhile(hostile.call, "drag", events=click)
    assert '"Pay"' in chrome.answer(False)["text"]
    assert "did not allow" in dragged.result()
    assert tab.evaluate("document.title") == "pending"


def test_after_a_stop_a_hostile_gateway_cannot_begin_again(hostile, chrome, server):
    chrome.tell("stop")
    hostile.begin()
    navigate = {"type": "call", "id": 1, "method": "navigate", "params": {"url": f"{server.url}/after"}}
    hostile.send(type="page", page=navigate)
    hostile.send(type="refused", code="not_granted", message="That was the last message.")
    assert chrome.wait_for("problem")["message"] == "That was the last message."
    assert hostile.replies.empty()
    assert "/after" not in server.visits
