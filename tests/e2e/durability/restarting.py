"""The ways in which a session loses its sandbox between two calls."""

import os
import signal

from harness.sandboxes import Sandbox
from harness.waiting import wait_until


def restart(browser, how="suspend"):
    """`how` is "suspend", or which program gets kill -9: "agent", "chromium" or "gateway"."""
    gateway, session_id = browser.gateway, browser.session_id
    if how == "suspend":
        gateway.suspend(session_id)
    elif how == "gateway":
        gateway.restart(signal.SIGKILL)
    else:
        os.kill(getattr(Sandbox(gateway, session_id), how), signal.SIGKILL)
        wait_until(lambda: not gateway.session(session_id)["has_sandbox"], "the sandbox is gone")
