"""What the full display must do as the headless one does. TEST_DISPLAY=full runs all other tests on it."""

import os
import socket

from harness.inside import run_inside
from harness.sandboxes import Sandbox, command_line, status_of
from harness.watcher import Watcher

SIGN_IN = """<title>Sign in</title><body style="background: #00f"><form method="post" action="/submit">
<label>Email <input name="email" type="email" autocomplete="username"></label>
<label>Password <input name="password" type="password" autocomplete="current-password"></label>
<button>Sign in</button></form>"""


def test_it_is_isolated_makes_no_requests_of_its_own_and_shows_live(needs_root, backend, own_gateway, site):
    site.pages["/sign-in"] = SIGN_IN
    with own_gateway(backend, {"browser.display": "full", "sandbox.max": 1}) as gateway:
        intent = 'fill Email with "ada@example.com" and fill Password with "lovelace 1815" and click Sign in'
        session_id = gateway.run(intent, "completed", url=f"{site.url}/sign-in")["session_id"]
        assert site.submissions == [{"email": "ada@example.com", "password": "lovelace 1815"}]
        assert " Chrome/" in site.visits[0].headers["User-Agent"]

        # A bubble that offers to save the password would now take the keys.
        gateway.run(f"go to {site.url}/sign-in", "completed", session_id=session_id)
        with Watcher(gateway.url, session_id) as watcher:
            watcher.wait_for_colour((0, 0, 255))
            assert watcher.frames[-1].size == (1280, 720)
            watcher.take_over()
            watcher.press("Tab", *"bo@b.no", "Enter")
            watcher.wait_for(title="Thanks")
        assert site.submissions[1] == {"email": "bo@b.no"}

        sandbox = Sandbox(gateway, session_id)
        assert "Xvfb" in sandbox.processes.values()
        renderers = [pid for pid in sandbox.processes if "--type=renderer" in command_line(pid)]
        assert renderers
        for pid in renderers:
            assert int(status_of(pid)["Seccomp_filters"]) > int(status_of(sandbox.agent)["Seccomp_filters"])
            assert os.readlink(f"/proc/{pid}/ns/user") != os.readlink(f"/proc/{sandbox.agent}/ns/user")
        assert run_inside(sandbox, lambda: [name for _, name in socket.if_nameindex()]) == ["lo"]
        # The tests' gateways allow no public host, so any request of Chromium's own would be listed.
        assert [entry for entry in gateway.items("/api/audit") if entry["kind"] == "host_blocked"] == []


def test_no_dialog_of_chromiums_own_blocks_the_tab(gateway, site):
    askers = {
        "App": "location = 'zoommtg://join'",
        "Passkey": "navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}})",
        "Screen": "navigator.mediaDevices.getDisplayMedia()",
        "Device": "navigator.usb.requestDevice({filters: []})",
    }
    site.pages["/asks"] = "<label>Name <input></label>" + "".join(
        f'<button onclick="{script}">{name}</button>' for name, script in askers.items()
    )
    session_id = gateway.run(f"go to localhost:{site.port}/asks", "completed", display="full")["session_id"]
    for name in askers:
        gateway.tool_text(session_id, "browser_click", target=name)
        gateway.tool_text(session_id, "browser_click", target="Name", button="right")
        gateway.tool_text(session_id, "browser_press", target="Name", text=name)
