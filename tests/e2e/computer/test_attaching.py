"""DevTools clients in a session's browser."""

import itertools
import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import Error, sync_playwright
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from extension.wire import greet
from harness.gateway import DEMO_URL, OWNER_KEY, USUAL_GRANTS
from harness.manual import examples
from harness.model import Reply, click, fill
from harness.waiting import wait_until
from harness.watcher import Watcher

PASSWORD = {"PASSWORD": {"value": "hunter2-walrus", "domains": ["127.0.0.1"]}}


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


def address_of(gateway, session_id):
    return f"ws{gateway.url.removeprefix('http')}/api/sessions/{session_id}/cdp"


@pytest.fixture
def attached(playwright, gateway):
    """Gives the page of a session, through Playwright."""

    @contextmanager
    def attach(session_id):
        headers = {"Authorization": f"Bearer {OWNER_KEY}"}
        with playwright.chromium.connect_over_cdp(
            address_of(gateway, session_id), headers=headers
        ) as browser:
            yield browser.contexts[0].pages[0]

    return attach


def raw_client(gateway, session_id, key=OWNER_KEY, query=""):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return connect(
        address_of(gateway, session_id) + query, additional_headers=headers, proxy=None, legacy=True
    )


def refusal_of(*arguments, **options):
    with pytest.raises(InvalidStatus) as refused:
        raw_client(*arguments, **options)
    return f"{refused.value.response.status_code} {refused.value.response.body.decode()}"


_ids = itertools.count(1)


def ask(client, method, session=None, **params):
    number = next(_ids)
    client.send(
        json.dumps(
            {"id": number, "method": method, "params": params} | ({"sessionId": session} if session else {})
        )
    )
    while (answer := json.loads(client.recv(30))).get("id") != number:
        pass
    return answer


@pytest.mark.core
def test_a_script_signs_in_an_intent_goes_on_and_the_script_reads_the_result(
    backend, gateway, attached, site, model
):
    site.pages["/sign-in"] = (200, '<a href="/form">Go on</a>', {"Set-Cookie": "user=ada"})
    session_id = gateway.new_session()
    with attached(session_id) as page:
        page.goto(f"{site.url}/sign-in")
        page.get_by_role("link", name="Go on").click()
        page.get_by_label("Terms and conditions").check()
        model.script(Reply(fill("Name", "Ada"), click("Submit")), "Done.")
        gateway.run("sign up", "completed", session_id=session_id)
        assert page.get_by_role("heading").inner_text() == "Thanks for signing up"
    assert site.submissions == [{"name": "Ada", "colour": "Red", "terms": "on"}]
    assert site.visits_to("/submit")[0].headers["Cookie"] == "user=ada"
    assert "Thanks for signing up" in gateway.tool_text(session_id, "browser_snapshot"), "the browser stays"


def test_what_a_script_signs_in_to_is_saved_and_seen_live(gateway, attached, site):
    site.pages["/sign-in"] = (200, "<title>In</title>", {"Set-Cookie": "user=ada; Max-Age=600"})
    session_id = gateway.new_session(profile="from-a-script")
    with attached(session_id) as page, Watcher(gateway.url, session_id) as watcher:
        page.context.new_page().goto(f"{site.url}/sign-in")
        watcher.wait_for(url=f"{site.url}/sign-in")
    gateway.suspend(session_id)
    gateway.run("click Submit", "completed", url=f"{site.url}/form", profile="from-a-script")
    assert site.visits_to("/form")[0].headers["Cookie"] == "user=ada"
    gateway.http.delete("/api/profiles/from-a-script").raise_for_status()


def test_the_allowlist_holds_in_a_context_of_the_clients_own(gateway, attached, site):
    with attached(gateway.new_session(allowed_domains=["demo.glovebox.internal"])) as page:
        for one in (page, page.context.browser.new_page()):
            assert one.goto(DEMO_URL).ok
            with pytest.raises(Error, match="ERR_EMPTY_RESPONSE"):
                one.goto(f"{site.url}/form")
    assert site.visits == []


def test_a_client_reaches_no_file_of_the_agent(gateway, attached, site):
    site.pages["/upload"] = '<input type="file"><a href="file:///door/token">Token</a>'
    with attached(gateway.new_session()) as page:
        for url in ("file:///door/token", "view-source:file:///door/token", "chrome://version"):
            with pytest.raises(Error, match="may open only"):
                page.goto(url)
        page.goto(f"{site.url}/upload")
        page.get_by_text("Token").click()
        assert page.url == f"{site.url}/upload"
        session = page.context.new_cdp_session(page)
        field = session.send("Runtime.evaluate", {"expression": "document.querySelector('input')"})["result"]
        for method, params in [
            ("DOM.setFileInputFiles", {"objectId": field["objectId"], "files": ["/door/token"]}),
            ("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": "/door"}),
            ("Target.exposeDevToolsProtocol", {"targetId": "any"}),
            ("Target.createBrowserContext", {"proxyServer": "127.0.0.1:9"}),
            ("Extensions.loadUnpacked", {"path": "/door"}),
        ]:
            with pytest.raises(Error, match="sandbox's|not open to DevTools|session's own way"):
                session.send(method, params)
        page.set_input_files("input", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"mine"})
        assert page.evaluate("document.querySelector('input').files[0].text()") == "mine"


def test_it_is_refused_beside_approvals_and_secrets_and_for_a_users_tab(gateway):
    assert '"confirm' in refusal_of(gateway, gateway.new_session(confirm="risky")).replace("\\", "")
    assert "has had secrets" in refusal_of(gateway, gateway.new_session(secrets=PASSWORD))
    extension, welcome = greet(gateway.acting_as(OWNER_KEY))
    with extension:
        assert "own tab" in refusal_of(gateway, gateway.new_session(browser=welcome["browser_id"]))
    session_id = gateway.new_session()
    with raw_client(gateway, session_id):
        for guarded in ({"secrets": PASSWORD}, {"confirm": "all"}):
            turn = {"intent": "press Tab", "session_id": session_id} | guarded
            assert "DevTools" in gateway.refusal("POST", "/run", json=turn)


def test_it_takes_its_grant_and_in_an_address_only_what_expires(gateway):
    plain, granted = gateway.new_key(), gateway.new_key([*USUAL_GRANTS, "cdp"])
    session_id, other_session = granted.new_session(), granted.new_session()
    assert refusal_of(gateway, plain.new_session(), plain.credential).startswith("403")
    assert refusal_of(gateway, gateway.new_session(), granted.credential).startswith("404")
    assert refusal_of(gateway, session_id, None, f"?token={granted.credential}").startswith("401")
    query = "?" + granted.http.post(f"/api/sessions/{session_id}/cdp").json()["url"].split("?")[1]
    assert refusal_of(gateway, other_session, None, query).startswith("401")
    with raw_client(gateway, session_id, None, query) as client:
        assert "Chrome" in ask(client, "Browser.getVersion")["result"]["product"]
        gateway.http.delete(f"/api/keys/{granted.key_id}").raise_for_status()
        with pytest.raises(ConnectionClosed):
            client.recv(30)
    assert query.removeprefix("?token=") not in gateway.log


def test_a_client_keeps_the_sandbox_and_a_suspend_lets_it_go(own_gateway):
    with own_gateway(settings={"sandbox.idle_s": 0.2}) as gateway:
        kept, idle = gateway.new_session(), gateway.new_session()
        with raw_client(gateway, kept) as client:
            gateway.tool_text(idle, "browser_navigate", url=DEMO_URL)
            wait_until(lambda: not gateway.session(idle)["has_sandbox"], "the other one is suspended")
            assert "result" in ask(client, "Browser.getVersion")
            gateway.suspend(kept)
            with pytest.raises(ConnectionClosed):
                client.recv(30)


def test_the_manuals_script(gateway):
    command = [sys.executable, "-c", examples("attaching.md", "python")[0]]
    ran = subprocess.run(command, env={"URL": gateway.url, "KEY": OWNER_KEY}, capture_output=True, text=True)
    assert ran.stdout == "Thank you, Ada.\n", ran.stderr
