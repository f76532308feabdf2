import re

import pytest

from browser.driving import Browser, PageServer
from extension.chrome import PAGE_ONLY, TAB_GRANTS, Chrome


@pytest.fixture(scope="module")
def page_server():
    with PageServer() as server:
        yield server


@pytest.fixture
def server(page_server):
    yield page_server
    page_server.reset()


@pytest.fixture(scope="module", params=["sandbox", "tab"])
def place(request):
    """Every case runs in both browsers, unless it is marked `sandbox_only`."""
    return request.param


def pytest_collection_modifyitems(items):
    def is_in_tab(item):
        return hasattr(item, "callspec") and item.callspec.params.get("place") == "tab"

    items[:] = [item for item in items if not (is_in_tab(item) and item.get_closest_marker("sandbox_only"))]


@pytest.fixture(scope="session")
def users_chrome(tmp_path_factory):
    with Chrome(tmp_path_factory.mktemp("chrome"), arguments=PAGE_ONLY) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def new_browser(request, place, shared_gateways, page_server):
    """Makes a session and gives its tools."""
    gateway = shared_gateways("bubblewrap")
    if place == "sandbox":
        yield lambda: Browser(gateway, page_server)
        gateway.delete_sessions()
        return
    user = gateway.new_key([*TAB_GRANTS, "script"])
    chrome = request.getfixturevalue("users_chrome")
    with chrome.saying_yes():
        browser_id = chrome.connect(user.url, user.credential)

        def in_a_new_tab():
            tab = chrome.open(f"{page_server.url}/20-trusted.html")
            chrome.share(tab)
            return Browser(user, page_server, browser=browser_id)

        yield in_a_new_tab
    user.delete_sessions()
    gateway.http.delete(f"/api/keys/{user.key_id}").raise_for_status()
    chrome.close_web_pages()
    chrome.browser.send("Storage.clearCookies")  # a module has its own port, which cookies ignore


@pytest.fixture(scope="module")
def shared_browsers():
    return {}


@pytest.fixture
def browser(shared_browsers, new_browser, server):
    """A session that a module's tests share."""
    if new_browser not in shared_browsers:
        shared_browsers[new_browser] = new_browser()
    shared_browser = shared_browsers[new_browser]
    yield shared_browser
    shared_browser.result("dialog", accept=True)  # if one is open
    for tab in re.findall(r"^t\d+", shared_browser.tabs(action="list"), re.MULTILINE)[1:]:
        shared_browser.result("tabs", action="close", tab_id=tab)


@pytest.fixture
def own_browser(place, shared_browsers, new_browser, server):
    """A session of its own, for a test that suspends or wrecks it."""
    if place == "tab":
        shared_browsers.clear()  # the user shares one tab at a time
    own = new_browser()
    yield own
    own.gateway.http.delete(f"/api/sessions/{own.session_id}")
