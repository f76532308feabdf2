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


def test_pages_come_back_unless_that_would_submit_again(own_browser, server):
    """Each way to a page gets a tab, so that one suspend tries them all."""
    ways = {
        "link": ("<a href=/done-link>Go</a>", True),
        "get": ("<form action=/done-get><input name=a value=1><button>Go</button></form>", False),
        "post": ("<form action=/done-post method=post><button>Go</button></form>", False),
        "redirect": ("<form action=/303 method=post><button>Go</button></form>", True),
        "repost": ("<form action=/307 method=post><button>Go</button></form>", False),
        "script": ("<form action=/onward method=post><button>Go</button></form>", True),
        "fetch": (
            """<button onclick="fetch('/api', {method: 'POST'}).then(() => (location = '/done-fetch'))">Go""",
            True,
        ),
        "tab-form": ("<form action=/done-tab-form target=_blank><button>Go</button></form>", False),
        "tab-link": ("<a href=/done-tab-link?id=7 target=_blank>Go</a>", True),
    }
    server.pages |= {
        "/303": (303, b"", "text/html", {"Location": "/done-redirect"}),
        "/307": (307, b"", "text/html", {"Location": "/done-repost"}),
        "/onward": "<script>location = '/done-script'</script>",
        "/api": "",
    }
    for name, (control, _) in ways.items():
        server.pages |= {f"/{name}": control, f"/done-{name}": "Finished"}
        assert own_browser.tabs(action="open", url=f"{server.url}/{name}")
        assert "Finished" in own_browser.click("Go")
    own_browser.gateway.suspend(own_browser.session_id)
    server.visits.clear()
    tabs = own_browser.tabs(action="list")
    assert {name: f"/done-{name}" in server.visits for name in ways} == {
        name: reopened for name, (_, reopened) in ways.items()
    }
    assert not {"/303", "/307", "/onward", "/api"} & set(server.visits)
    assert tabs.count("It was not reopened, as that would submit its form again") == 4
    assert f'shows "{server.url}/post" instead' in tabs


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
