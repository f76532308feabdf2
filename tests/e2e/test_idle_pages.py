"""A page that spins while its session is idle."""

from pathlib import Path

from harness.sandboxes import Sandbox, command_line, status_of
from harness.waiting import wait_until
from harness.watcher import Watcher

SPINNING = """<title>Spinning</title><label>Name <input></label>
<button onclick="document.title = 'Saved'">Save</button>
<script>
new Worker(URL.createObjectURL(new Blob(['for (;;);'])));
(function draw() { document.body.style.opacity = 0.9 + Math.random() / 10; requestAnimationFrame(draw) })();
setInterval(() => fetch('/alive'), 500);
</script>"""


def test_it_is_slowed_stays_alive_and_runs_on_for_a_call_or_a_watcher(needs_root, gateway, site):
    site.pages |= {"/spin": SPINNING, "/alive": "yes"}
    session_id = gateway.run('fill Name with "Ada"', "completed", url=f"{site.url}/spin")["session_id"]
    renderers = [
        pid for pid in Sandbox(gateway, session_id).processes if "--type=renderer" in command_line(pid)
    ]

    def is_stopped():
        return any(
            status_of(pid)["State"].startswith("T") for pid in renderers if Path(f"/proc/{pid}").exists()
        )

    def wait_for_heartbeats(count, meanwhile=lambda: None):
        wanted = len(site.visits_to("/alive")) + count
        wait_until(lambda: meanwhile() or len(site.visits_to("/alive")) >= wanted, "the page goes on")

    wait_until(is_stopped, "the page is stopped")
    seen = []
    wait_for_heartbeats(2, lambda: seen.append(is_stopped()))
    assert seen.count(True) > seen.count(False)

    wait_until(is_stopped, "the page is stopped again")
    with Watcher(gateway.url, session_id) as watcher:
        watcher.send("next_frame")
        watcher.receive("frame")
        seen.clear()
        wait_for_heartbeats(5, lambda: seen.append(is_stopped()))
        assert not any(seen)

    wait_until(is_stopped, "the page is stopped once the watcher has left")
    assert 'Title: "Saved"' in gateway.tool_text(session_id, "browser_click", target="Save")
    assert 'value="Ada"' in gateway.tool_text(session_id, "browser_snapshot")
