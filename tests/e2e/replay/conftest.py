import pytest

from harness.gateway import named


@pytest.fixture
def caller(gateway):
    """A key of the test's own, as recordings outlive sessions."""
    key = gateway.new_key()
    yield key
    for session in key.items("/api/sessions"):
        key.http.delete(f"/api/sessions/{session['session_id']}")


@pytest.fixture
def replay(caller, site):
    """Runs an intent in a new session. Gives its `done`, with its `calls` and its `replay` event."""

    def run(intent, path="/form", status="completed", **fields):
        events = caller.stream(intent, **{"url": site.url + path, "replay": True} | fields)
        done = events[-1].data
        assert done["status"] == status, done
        played = named(events, "replay")
        more = {"calls": named(events, "tool_call"), "replay": played[0] if played else None}
        return done | more | {"model_calls": done["usage"]["model_calls"]}

    return run
