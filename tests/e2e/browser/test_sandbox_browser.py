"""What only the sandbox's own browser does: scripts, and state that outlives it."""

import json
import re

import pytest

from browser.driving import ref

pytestmark = pytest.mark.sandbox_only("a user's tab runs no scripts, and keeps its own state")


@pytest.mark.parametrize(
    "script",
    [
        "[secret, 2]",
        "const a = 2; [secret, a]",
        "() => [secret, 2]",
        "return [secret, await Promise.resolve(2)]",
    ],
)
def test_evaluate(browser, script):
    browser.show(
        """<meta http-equiv=Content-Security-Policy content="script-src 'unsafe-inline'">
            <script>var secret = 1</script>"""
    )
    assert browser.evaluate(script=script) == "Ran the script.\n[1,2]"


def test_evaluate_reports_what_was_thrown(browser):
    assert "ReferenceError: absent" in browser.refuses.evaluate(script="absent()")


def test_tabs_cookies_and_storage_come_back(own_browser, server):
    browser, other = own_browser, f"http://localhost:{server.port}"
    server.pages["/in"] = 200, b"Signed in", "text/html", {"Set-Cookie": "id=7; HttpOnly"}
    server.pages["/keep"] = """<script>localStorage.gone = localStorage.kept = 'é\"' + location.hostname;
            delete localStorage.gone</script>"""
    server.pages["/tell"] = lambda request: (
        f"""<button>Go</button><script>document.title =
            '{request.headers["Cookie"]} ' + JSON.stringify(localStorage)</script>"""
    )
    browser.navigate(url=f"{other}/keep")
    browser.open("keep")
    browser.open("in")
    old = ref(browser.tabs(action="open", url=f"{server.url}/tell"), "Go")
    browser.tabs(action="open", url=f"{server.url}/20-trusted.html")
    browser.tabs(action="select", tab_id="t2")
    tabs, title = browser.tabs(action="list"), browser.title
    assert title == 'id=7 {"kept":"é\\"127.0.0.1"}'

    for _ in range(2):
        browser.gateway.suspend(browser.session_id)
        server.visits.clear()
        assert browser.title == title
        assert re.sub(r'".*"', "", browser.tabs(action="list")) == re.sub(r'".*"', "", tabs)
        assert sorted(set(server.visits) - {"/case.js", "/favicon.ico"}) == [
            "/20-trusted.html",
            "/in",
            "/tell",
        ]
    assert int(ref(browser.snapshot(), "Go")[1:]) > int(old[1:]) + 1000
    browser.navigate(url=f"{other}/tell")
    assert json.loads(browser.title.removeprefix("None ")) == {"kept": 'é"localhost'}


@pytest.mark.parametrize(
    ("control", "reopened"),
    [
        ("<a href=/done>Go</a>", True),
        ("<form action=/done><button>Go</button></form>", False),
        ("<form action=/done method=post><button>Go</button></form>", False),
        ("<form action=/redirect method=post><button>Go</button></form>", False),
        ("<form action=/script method=post><button>Go</button></form>", False),
        ("<form action=/done target=_blank><button>Go</button></form>", False),
        (
            """<button onclick="fetch('/script', {method: 'POST'}).then(() =>
                (location = '/done'))">Go</button>""",
            False,
        ),
    ],
    ids=["link", "get", "post", "redirect", "script redirect", "new tab", "fetch"],
)
def test_a_submission_is_not_repeated(own_browser, server, control, reopened):
    server.pages["/done"] = "Finished"
    server.pages["/redirect"] = 303, b"", "text/html", {"Location": "/done"}
    server.pages["/script"] = "<script>location = '/done'</script>"
    own_browser.show(control)
    assert "Finished" in own_browser.click("Go")
    own_browser.gateway.suspend(own_browser.session_id)
    assert ("Finished" in own_browser.snapshot()) == reopened
    assert server.visits.count("/done") == 1 + reopened


def test_state_is_saved_while_a_dialog_is_open(own_browser):
    own_browser.show("""<button onclick="localStorage.kept = 'yes'">Keep</button>
        <button onclick="alert('Wait')">Go</button><script>document.title = localStorage.kept</script>""")
    own_browser.click("Keep")
    assert "Wait" in own_browser.click("Go")
    own_browser.gateway.suspend(own_browser.session_id)
    assert own_browser.title == "yes"


def test_storage_that_is_written_on_the_way_out_is_kept(own_browser, server):
    server.pages["/next"] = "Arrived"
    own_browser.show("""<button onclick="localStorage.token = 'yes'; location = '/next'">Go</button>""")
    assert "Arrived" in own_browser.click("Go")
    own_browser.gateway.suspend(own_browser.session_id)
    own_browser.show("<script>document.title = localStorage.token</script>")
    assert own_browser.title == "yes"


def test_the_model_gets_every_tool_in_few_bytes(own_browser, model):
    model.script("Hello.")
    own_browser.gateway.run("say hello", "completed", session_id=own_browser.session_id)
    tools = [tool for tool in model.requests[0]["tools"] if tool["name"].startswith("browser_")]
    assert {"browser_snapshot", "browser_evaluate"} <= {tool["name"] for tool in tools}
    assert len(json.dumps(tools, separators=(",", ":"))) < 7500
