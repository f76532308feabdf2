import pytest

from saved_tasks.driving import Owner


@pytest.fixture
def owner(gateway, site):
    """A key of the test's own, as tasks and recordings outlive sessions."""
    key = gateway.new_key()
    yield Owner(key, site)
    for session in key.items("/api/sessions", limit=1000):
        key.http.delete(f"/api/sessions/{session['session_id']}")
    gateway.http.delete(f"/api/keys/{key.key_id}")
