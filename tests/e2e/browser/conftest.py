import re

import pytest
from browser.driving import Browser, PageServer


@pytest.fixture(scope="module")
def page_server():
    with PageServer() as server:
        yield server


@pytest.fixture
def server(page_server):
    yield page_server
    page_server.reset()


@pytest.fixture(scope="module")
def shared_browser(shared_gateways, page_server):
    gateway = shared_gateways("bubblewrap")
    yield Browser(gateway, page_server)
    gateway.delete_sessions()


@pytest.fixture
def browser(shared_browser, server):
    """The tools of a session that a module's tests share. Override this to run them on another browser."""
    yield shared_browser
    if "browser_dialog" in shared_browser.result("snapshot", find="-")["content"][0]["text"]:
        shared_browser.result("dialog", accept=True)
    for tab in re.findall(r"^t\d+", shared_browser.tabs(action="list"), re.MULTILINE)[1:]:
        shared_browser.result("tabs", action="close", tab_id=tab)


@pytest.fixture
def own_browser(shared_browser, server):
    """A session of its own, for a test that suspends or wrecks it."""
    own = Browser(shared_browser.gateway, server)
    yield own
    own.gateway.http.delete(f"/api/sessions/{own.session_id}")
