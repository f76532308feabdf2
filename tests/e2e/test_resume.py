"""A session outlives its sandbox and its gateway."""

import json
import signal

import pytest

from harness.gateway import DEMO_URL
from harness.model import Reply, click
from harness.sandboxes import Sandbox, any_alive, containers, sandbox_ids
from harness.waiting import wait_until

SIGN_IN = (
    200,
    "<script>localStorage.theme = 'stored-mauve-4471'</script><a href='/account'>Account</a>",
    {"Set-Cookie": "login=cookie-otter-9082; HttpOnly"},
)
ACCOUNT = """<title>Account</title><body>
<script>document.write(localStorage.theme ? "Has a theme" : "No theme")</script>"""


@pytest.mark.core
@pytest.mark.parametrize(
    "how", ["suspend", signal.SIGTERM, signal.SIGKILL], ids=["suspend", "sigterm", "sigkill"]
)
def test_history_pages_cookies_and_storage_come_back(backend, own_gateway, model, site, how):
    site.pages |= {"/sign-in": SIGN_IN, "/account": ACCOUNT}
    with own_gateway(backend) as gateway:
        model.script(Reply(click("Account")), "You are in.")
        session_id = gateway.run("open my account", "completed", url=f"{site.url}/sign-in")["session_id"]
        events, sandbox = gateway.events(session_id), Sandbox(gateway, session_id)
        if how == "suspend":
            gateway.suspend(session_id)
        else:
            gateway.restart(how)
        wait_until(lambda: not any_alive(sandbox.processes), "the old sandbox is gone")
        assert backend != "docker" or sandbox.container not in containers(gateway)
        assert gateway.events(session_id) == events
        assert gateway.files_holding("cookie-otter-9082") == gateway.files_holding("stored-mauve-4471") == []

        site.visits.clear()
        model.script("Yes.")
        gateway.run("am I still in?", "completed", session_id=session_id)
        assert "You are in." in json.dumps(model.requests[-1]["messages"])
        assert "Has a theme" in model.last_user_text()
        assert site.visits_to("/account")[0].headers["Cookie"] == "login=cookie-otter-9082"
        assert site.visits_to("/sign-in") == []


def test_a_page_that_a_submission_led_to_is_not_reopened(gateway, model, site):
    session_id = gateway.run("click Submit", "completed", url=f"{site.url}/form")["session_id"]
    gateway.suspend(session_id)
    model.script("I see.")
    gateway.run("what now?", "completed", session_id=session_id)
    assert "not reopened" in model.last_user_text()
    assert len(site.visits_to("/submit")) == 1


def test_another_storage_key_loses_the_browser_and_keeps_the_history(own_gateway, model):
    with own_gateway() as gateway:
        session_id = gateway.run('fill Name with "Ada"', url=DEMO_URL)["session_id"]
        (gateway.secrets_dir / "storage_key").write_text("another-made-up-storage-key-0123456789")
        gateway.restart()
        model.script("I see.")
        gateway.run("what now?", "completed", session_id=session_id)
    assert "could not be restored" in model.last_user_text()
    assert "Ada" in model.last_user_text()


def test_an_idle_sandbox_is_stopped(backend, own_gateway):
    with own_gateway(backend, {"sandbox.idle_s": 0.2}) as gateway:
        session_id = gateway.run(f"go to {DEMO_URL}", "completed")["session_id"]
        wait_until(lambda: not gateway.session(session_id)["has_sandbox"], "the sandbox is stopped")
        gateway.run('fill Name with "Ada"', "completed", session_id=session_id)
        assert len(sandbox_ids(gateway, session_id)) == 2
