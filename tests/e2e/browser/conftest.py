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
def new_browser(shared_gateways, page_server):
    """Makes a session and gives its tools. Override this one fixture to run the cases on another browser."""
    gateway = shared_gateways("bubblewrap")
    yield lambda: Browser(gateway, page_server)
    gateway.delete_sessions()


@pytest.fixture(scope="module")
def shared_browser(new_browser):
    return new_browser()


@pytest.fixture
def browser(shared_browser, server):
    """A session that a module's tests share."""
    yield shared_browser
    if "browser_dialog" in shared_browser.result("snapshot", find="-")["content"][0]["text"]:
        shared_browser.result("dialog", accept=True)
    for tab in re.findall(r"^t\d+", shared_browser.tabs(action="list"), re.MULTILINE)[1:]:
        shared_browser.result("tabs", action="close", tab_id=tab)


@pytest.fixture
def own_browser(new_browser, server):
    """A session of its own, for a test that suspends or wrecks it."""
    own = new_browser()
    yield own
    own.gateway.http.delete(f"/api/sessions/{own.session_id}")
