"""The browser opens a server that a command started."""

import pytest

from harness.watcher import Watcher

SERVE = """echo '<title>Draft</title><h1>My page</h1>' >index.html
python3 -m http.server --bind 127.0.0.1 {0} >/dev/null 2>&1 &
until (: </dev/tcp/127.0.0.1/{0}) 2>/dev/null; do sleep 0.05; done"""


@pytest.mark.core
def test_an_agent_builds_a_page_and_it_and_a_person_look_at_it(backend, gateway, closed_port):
    session_id, url = gateway.new_session(), f"http://localhost:{closed_port}/"
    gateway.tool_text(session_id, "run_command", command=SERVE.format(closed_port))
    assert "My page" in gateway.tool_text(session_id, "browser_navigate", url=url)
    with Watcher(gateway.url, session_id) as watcher:
        watcher.wait_for(url=url, title="Draft")
    other = gateway.tool(gateway.new_session(), "browser_navigate", url=url)
    assert other["isError"], "no other session reaches it"
