"""A shared tab through the API, and the WebSocket that the gateway serves for it."""

import json
import re
import shutil

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from browser.driving import Browser, ref
from extension.chrome import EXTENSION, TAB_GRANTS, Chrome
from extension.wire import Wire, greet
from harness.gateway import ROOT
from harness.model import Reply, click, fill
from harness.sandboxes import Sandbox, command_line
from harness.waiting import wait_until


def test_an_intent_runs_in_the_tab_with_no_chromium(backend, browser, chrome, model, tab):
    user = browser.gateway
    (listed,) = user.items("/api/browsers")
    assert listed["tab"]["url"].endswith("/20-trusted.html")
    model.script(Reply(click("Approve")), "Approved.")
    done = user.run("approve it", "completed", browser=listed["browser_id"])
    assert tab.evaluate("document.title") == "PASS"
    assert "browser_evaluate" not in json.dumps(model.requests[0]["tools"])
    assert user.session(done["session_id"])["confirm"] == "risky"
    commands = " ".join(map(command_line, Sandbox(user, done["session_id"]).processes))
    assert "glovebox-agent" in commands
    assert "chromium" not in commands


def test_only_its_own_caller_with_the_grant_can_name_it(browser, chrome, gateway):
    user, named = browser.gateway, {"intent": "scroll down", "browser": chrome.status["browserId"]}
    for other in (gateway.new_key(["intent", "tab"]), user.new_token("ada")):
        assert other.items("/api/browsers") == []
        assert other.refusal("POST", "/run", json=named).startswith("404")
    assert '"tab"' in gateway.new_key().refusal("POST", "/run", json=named)
    assert '"sandbox"' in user.refusal("POST", "/run", json={"intent": "scroll down"})
    assert user.refusal("POST", "/run", json=named | {"profile": "work"}).startswith("400")


def test_one_turn_has_the_browser_at_a_time(browser, model):
    reply = model.stall()
    turn = browser.gateway.begin("wait", session_id=browser.session_id)
    wait_until(reply.reached_fault.is_set, "the model is at work")
    (listed,) = browser.gateway.items("/api/browsers")
    assert listed["session_id"] == browser.session_id
    assert browser.gateway.run("scroll down", browser=listed["browser_id"])["error"]["code"] == "browser_busy"
    reply.release.set()
    assert browser.gateway.finish(turn)["status"] == "completed"


def test_a_ref_of_one_session_is_never_anothers_element(browser, chrome, server, tab):
    mine = ref(browser.show("<button>Keep</button>"), "Keep")
    tab.evaluate("document.body.innerHTML = '<button onclick=verdict(false)>Other</button>'.repeat(9)")
    assert f"[{mine}]" in Browser(browser.gateway, server, browser=chrome.status["browserId"]).snapshot()
    assert "stale" in browser.refuses.click(mine)


def test_a_secret_is_typed_in_the_tab(browser, server, model, tab):
    browser.show("<input aria-label=Code>")
    model.script(Reply(fill("Code", "{{CODE}}")), "Done.")
    secrets = {"CODE": {"value": "plum7731", "domains": ["127.0.0.1"]}}
    browser.gateway.run("type it", "completed", session_id=browser.session_id, secrets=secrets)
    assert tab.evaluate("document.querySelector('input').value") == "plum7731"
    assert "plum" not in json.dumps(model.requests)


def test_a_download_stays_with_the_user_and_the_result_says_so(browser, chrome, server):
    server.pages["/get"] = 200, b"a,b", "text/csv", {"Content-Disposition": "attachment; filename=rows.csv"}
    browser.show("<a href=/get>Here</a> <a href=/get target=_blank>There</a>")
    assert '"rows.csv" to the user\'s computer' in browser.click("Here")
    assert (chrome.downloads / "rows.csv").read_bytes() == b"a,b"
    assert "user's computer" in browser.click("There")


@pytest.mark.parametrize(("frames", "most"), [(0, 1), (4, 3)])
def test_a_click_takes_three_round_trips_at_most(chrome, user, server, tab, frames, most):
    server.pages["/inner"] = "<button onclick=this.after(1)>Inner</button>"
    inner = (
        "<iframe src=/inner></iframe>"
        + f"<iframe src=//localhost:{server.port}/07-div-click.html></iframe>" * 3
    )
    with Wire(user.url, latency_s=0.1) as wire:
        browser_id = chrome.connect(wire.url, user.credential)
        chrome.share(tab)
        browser = Browser(user, server, browser=browser_id)
        browser.show("<button onclick=this.after(1)>Outer</button>" + (inner if frames else ""))
        for target in ("Outer", "Inner")[: 1 + bool(frames)]:
            before = wire.round_trips
            assert 'text "1"' in browser.click(target)
            assert 1 <= wire.round_trips - before <= most


def test_another_extension_can_use_the_modules_with_a_token(tmp_path, own_gateway, server):
    folder = tmp_path / "theirs"
    for part in ("adapter", "client"):
        shutil.copytree(EXTENSION / part, folder / part)
    manifest = {
        "manifest_version": 3,
        "name": "Theirs",
        "version": "1",
        "host_permissions": ["http://127.0.0.1/*"],
    }
    manifest |= {"permissions": ["debugger", "storage", "webNavigation"]}
    (folder / "manifest.json").write_text(
        json.dumps(manifest | {"background": {"service_worker": "own.js", "type": "module"}})
    )
    # The docs' own example.
    example = re.search(r"```js\n(.*?)```", (ROOT / "docs/extension.md").read_text(), re.DOTALL)[1]
    stand_ins = "const showStatus = () => {}, fetchToken = () => token, seen = [];"
    stand_ins += "const showEvent = (e) => seen.push(e.name);"
    (folder / "own.js").write_text(f"{stand_ins}\n{example}\nObject.assign(globalThis, {{ workIn, seen }});")
    with Chrome(tmp_path / "chrome", [EXTENSION, folder]) as chrome:
        (found,) = wait_until(lambda: chrome.find("/own.js"), "their worker runs")
        worker, origin = chrome.attach(found["id"]), found["url"].removesuffix("/own.js")
        with own_gateway(settings={"server.allowed_origins": [origin]}) as gateway:
            token = gateway.new_key(TAB_GRANTS).new_token("ada").credential
            tab = chrome.open(f"{server.url}/20-trusted.html")
            worker.wait_for("'workIn' in globalThis")
            worker.evaluate(
                f"token = '{token}'; workIn('{gateway.url}', {chrome.tab_id(tab)}, 'click Approve')"
            )
            assert worker.evaluate("seen") == ["start", "tool_call", "tool_result", "text", "done"]
            assert tab.evaluate("document.title") == "PASS"


def test_the_websocket_signs_in_by_its_first_message(gateway, user):
    assert greet(user, key="gbx_wrong")[1]["code"] == "unauthenticated"
    assert greet(gateway.new_key())[1]["code"] == "not_granted"
    assert "protocol 1" in greet(user, protocol=2)[1]["message"]
    with pytest.raises(InvalidStatus, match="403"):
        greet(user, origin="https://elsewhere.example")
    with pytest.raises((ConnectionClosed, OSError)):
        greet(user, name="x" * 9000)

    ada, welcome = greet(user.new_token("ada"))
    socket, again = greet(user.new_token("ada"))
    assert welcome["browser_id"] == again["browser_id"] != greet(user.new_token("bo"))[1]["browser_id"]
    gateway.http.delete(f"/api/keys/{user.key_id}")
    for ended in (ada, socket):
        with pytest.raises(ConnectionClosed):
            ended.recv(30)
