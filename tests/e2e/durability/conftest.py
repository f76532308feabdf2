import os
import signal

import pytest

from browser.driving import Browser, PageServer
from harness.sandboxes import Sandbox


@pytest.fixture(params=["gateway", "sandbox"])
def crash(request):
    """Kills the gateway and starts it again, or kills a session's agent."""

    def strike(gateway, session_id):
        if request.param == "gateway":
            gateway.restart(signal.SIGKILL)
        else:
            os.kill(Sandbox(gateway, session_id).agent, signal.SIGKILL)

    return strike


@pytest.fixture
def server():
    with PageServer() as pages:
        yield pages


@pytest.fixture
def browser(gateway, server):
    return Browser(gateway, server)
