"""A gateway on the scripted model, and the turns that the measures put to it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from raw_http import kept_alive
from sampling import elapsed_ms, wait_until_quiet
from stand_ins.model import ScriptedModel
from stand_ins.script import Report, Script

from harness.gateway import Gateway
from harness.sandboxes import sandbox_count
from harness.waiting import wait_until

FORM_TITLE = "Sign up"  # of the harness's /form, and its heading too


@contextmanager
def running_gateway(
    model: ScriptedModel, settings: dict[str, object] | None = None, backend: str = "bubblewrap"
) -> Iterator[Gateway]:
    with tempfile.TemporaryDirectory() as folder, Gateway(folder, backend, model, settings) as gateway:
        yield gateway


def settle(gateway: Gateway, live_sessions: int = 0) -> None:
    """Waits until the warm pool is full, ended sandboxes are gone, and the machine is quiet."""
    wanted = gateway.settings["sandbox.warm"] + live_sessions
    wait_until(lambda: sandbox_count(gateway) == wanted, f"there are {wanted} sandboxes")
    wait_until_quiet()


def play(gateway: Gateway, script: Script, **fields: object) -> tuple[str, Report]:
    """Runs a turn that must complete, and returns its session's id and the model's report."""
    done = gateway.run(script.prompt, "completed", **fields)
    return done["session_id"], Report.of(script, done["text"])


def time_to_model(gateway: Gateway, script: Script, **fields: object) -> tuple[float, str, Report]:
    """As `play`, with the milliseconds from the request to the model's first request in front."""
    with kept_alive(gateway.url) as connection:
        settle(gateway)
        turn = connection.exchange("POST", "/run", {"intent": script.prompt, **fields})
    report = Report.of(script, turn.body["text"])
    return elapsed_ms(turn.sent_ns, report.first_request_ns), turn.body["session_id"], report


def delete(gateway: Gateway, session_id: str) -> None:
    gateway.http.delete(f"/api/sessions/{session_id}").raise_for_status()


def new_session_ms(gateway: Gateway) -> float:
    milliseconds, session_id, report = time_to_model(gateway, Script(looks_for="about:blank"))
    assert report.turns_in_history == 1
    delete(gateway, session_id)
    return milliseconds
