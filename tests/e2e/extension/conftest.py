import pytest

from browser.driving import Browser, PageServer
from extension.chrome import PAGE_ONLY, TAB_GRANTS, Chrome


@pytest.fixture(scope="module")
def chrome(tmp_path_factory):
    """A Chromium that a module's tests share."""
    with Chrome(tmp_path_factory.mktemp("chrome"), arguments=PAGE_ONLY) as started:
        yield started


@pytest.fixture
def own_chrome(tmp_path):
    """One whose extension has just been installed, with all of the browser's own window."""
    with Chrome(tmp_path / "chrome") as started:
        yield started


@pytest.fixture
def server():
    with PageServer() as started:
        yield started


@pytest.fixture
def user(gateway):
    """The gateway as the extension's key sees it."""
    key = gateway.new_key(TAB_GRANTS)
    yield key
    gateway.http.delete(f"/api/keys/{key.key_id}")


@pytest.fixture
def tab(chrome, server):
    """The user's tab."""
    opened = chrome.open(f"{server.url}/20-trusted.html")
    yield opened
    chrome.close_web_pages()


@pytest.fixture
def browser(chrome, user, server, tab):
    """The tools of a session in that tab, which is shared."""
    browser_id = chrome.connect(user.url, user.credential)
    chrome.share(tab)
    return Browser(user, server, browser=browser_id)
