"""Each fault ends in a reconnection, or in a quick failure with its cause. No action runs twice."""

import json
import os
import signal

import pytest

from browser.driving import Browser
from extension.chrome import EXTENSION, TAB_GRANTS, Chrome
from extension.panel import Panel
from extension.wire import Wire
from harness.model import Reply, click
from harness.sandboxes import Sandbox
from harness.waiting import wait_until

COUNTER = """<button onclick="const held = new XMLHttpRequest(); held.open('GET', '/count', false);
    held.send()">Count</button><button onclick=verdict(true)>Finish</button>"""


@pytest.fixture
def wire(user):
    with Wire(user.url) as opened:
        yield opened


@pytest.fixture
def distant(chrome, user, wire, server, tab):
    browser_id = chrome.connect(wire.url, user.credential)
    chrome.share(tab)
    browser = Browser(user, server, browser=browser_id)
    browser.show(COUNTER)
    return browser


@pytest.mark.core
@pytest.mark.parametrize("fault", ["network", "worker", "sandbox"])
def test_a_click_that_is_cut_off_is_not_repeated_and_the_turn_goes_on(
    distant, chrome, wire, server, model, fault
):
    server.pages["/count"] = server.held("")
    counting = click("Count")
    model.script(Reply(counting), Reply(click("Finish")), "Done.")
    turn = distant.gateway.begin("count once", session_id=distant.session_id)
    server.wait_for_visit("/count")
    if fault == "sandbox":
        os.kill(Sandbox(distant.gateway, distant.session_id).agent, signal.SIGKILL)
        distant.gateway.wait_for_log("the sandbox was killed")
    else:
        wire.cut() if fault == "network" else chrome.stop_worker()
    server.released.set()
    assert distant.gateway.finish(turn)["status"] == "completed"
    assert "outcome is unknown" in model.tool_results()[counting["id"]]["content"][0]["text"]
    assert (server.visits.count("/count"), distant.title) == (1, "PASS")


def test_a_browser_that_stays_away_fails_the_turn_with_the_cause(distant, chrome, wire):
    wire.is_down = True
    wire.cut()
    wait_until(lambda: not distant.gateway.items("/api/browsers"), "the gateway has noticed")
    done = distant.gateway.run("click Finish", "failed", session_id=distant.session_id)
    assert done["error"]["code"] == "browser_disconnected"
    wire.is_down = False
    distant.click("Finish")


def test_the_panel_misses_no_event_over_cuts_and_a_restart(own_chrome, own_gateway, server, model):
    with own_gateway() as gateway, Wire(gateway.url) as wire:
        browser_id = own_chrome.connect(wire.url, gateway.new_key(TAB_GRANTS).credential)
        tab = own_chrome.open(f"{server.url}/20-trusted.html")
        panel = Panel(own_chrome)
        reply = model.stall("Before the cut.")
        panel.ask("begin")
        panel.wait_for("Before the cut.")
        wire.cut()
        reply.release.set()
        panel.wait_for("1 model call")

        model.stall("Before the crash.")
        model.script("After the crash.")
        panel.ask("go on")
        panel.wait_for("Before the crash.")
        gateway.stop(signal.SIGKILL)
        panel.wait_for("Trying again")
        panel.photograph("offline")
        wire.port = int(gateway.start().url.rpartition(":")[2])
        panel.wait_for("After the crash.")
        own_chrome.wait_for("connection", "connected")
        panel.ask("click Approve")
        panel.wait_for("Clicked button")
        assert (tab.evaluate("document.title"), own_chrome.status["browserId"]) == ("PASS", browser_id)
        assert [panel.text.count(f"Before the {fault}.") for fault in ("cut", "crash")] == [1, 0]


def test_an_intent_waits_for_a_worker_that_has_not_answered_yet(own_chrome, user, server, model):
    own_chrome.connect(user.url, user.credential)
    own_chrome.open(f"{server.url}/20-trusted.html")
    worker = own_chrome.worker()
    worker.send("Debugger.enable")
    worker.send("Debugger.pause")
    panel = Panel(own_chrome)
    model.script("It arrived.")
    panel.ask("begin")
    worker.send("Debugger.disable")
    panel.wait_for("It arrived.")


def test_an_intent_waits_for_a_connection_under_way_and_keeps_its_tab(own_chrome, own_gateway, server):
    with own_gateway() as gateway:
        settings = {"gatewayUrl": gateway.url, "key": gateway.new_key(TAB_GRANTS).credential}
        tab = own_chrome.open(f"{server.url}/20-trusted.html")
        gateway.process.send_signal(signal.SIGSTOP)
        try:
            own_chrome.tell("saveSettings", settings)
            own_chrome.wait_for("connection", "connecting")
            panel = Panel(own_chrome)
            panel.ask("click Approve")
            panel.wait_for("click Approve")
            own_chrome.open(f"{server.url}/07-div-click.html")
        finally:
            gateway.process.send_signal(signal.SIGCONT)
        tab.wait_for("document.title === 'PASS'")


def test_an_intent_that_cannot_be_sent_says_so_and_comes_back(own_chrome, closed_port):
    own_chrome.tell("saveSettings", {"gatewayUrl": f"http://127.0.0.1:{closed_port}", "key": "made-up"})
    panel = Panel(own_chrome)
    panel.ask("begin")
    panel.wait_for("Not sent")
    panel.target.wait_for("document.getElementById('intent').value === 'begin'")


def test_a_tab_in_the_background_works_and_stays_there(browser, chrome, server, tab):
    front = chrome.open(f"{server.url}/07-div-click.html")
    browser.open("01-controlled.html")
    browser.fill(Name="Ada")
    browser.click("Save")
    assert browser.result("screenshot")["content"][1]["type"] == "image"
    assert browser.title == "PASS"
    assert chrome.page.evaluate(f"chrome.tabs.get({chrome.tab_id(front)})")["active"]


def test_a_page_that_cannot_be_debugged_is_named_and_can_be_left(browser, tab):
    tab.go("chrome://version")
    assert "Chrome lets no extension work on this page" in browser.refuses.snapshot()
    assert "Continue" in browser.open("07-div-click.html")


def test_another_extensions_frame_is_named_and_outlasted(tmp_path, user, server):
    """The other extension shows a menu in a frame of its own while a field has the focus."""
    folder = tmp_path / "manager"
    folder.mkdir()
    local = ["http://127.0.0.1/*"]
    manifest = {"manifest_version": 3, "name": "Manager", "version": "1"}
    manifest |= {"content_scripts": [{"matches": local, "js": ["menu.js"]}]}
    manifest |= {"web_accessible_resources": [{"resources": ["menu.html"], "matches": local}]}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "menu.html").write_text("Saved passwords")
    (folder / "menu.js").write_text("""document.querySelector('input')?.addEventListener('focus', () =>
        document.body.append(Object.assign(document.createElement('iframe'),
            {src: chrome.runtime.getURL('menu.html')})),
        {once: true})""")
    with Chrome(tmp_path / "chrome", [EXTENSION, folder]) as chrome:
        browser_id = chrome.connect(user.url, user.credential)
        tab = chrome.open(f"{server.url}/01-controlled.html")
        chrome.share(tab)
        browser = Browser(user, server, browser=browser_id)
        browser.result("click", target="Name")
        wait_until(lambda: chrome.find("/menu.html"), "the menu shows")
        assert "password manager" in browser.refuses.snapshot()
        tab.evaluate("document.querySelector('iframe').remove()")
        browser.fill(Name="Ada")
        browser.click("Save")
        assert browser.title == "PASS"
