import pytest

from console.driving import chromium, console_at


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("console")) as started:
        yield started


@pytest.fixture
def key(gateway):
    """A key of the test's own, as tasks outlive sessions. Revoking it stops its schedules and webhooks."""
    own = gateway.new_key()
    yield own
    own.delete_sessions()
    gateway.http.delete(f"/api/keys/{own.key_id}").raise_for_status()


@pytest.fixture
def page(browser, key):
    """The console, signed in with that key."""
    with console_at(browser, key.url, key.credential) as opened:
        yield opened
