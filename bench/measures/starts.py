"""From a request to the model's first request, in a new session and in a resumed one."""

from statistics import median

from driving import FORM_TITLE, delete, new_session_ms, play, running_gateway, settle, time_to_model
from peers.agent_sdk import SDK_NAME, AgentSdk
from peers.chromium import BareChromium, flags_of_sandbox
from sampling import elapsed_ms, turn_about
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import Script
from table import Row, medians_row, ratio_row

from harness.sandboxes import sandbox_ids
from harness.site import Site

EARLIER_TURNS = 20


def measure_new(sizes: Sizes) -> list[Row]:
    with ScriptedModel() as model, running_gateway(model) as gateway, AgentSdk(model) as sdk:

        def sdk_ms() -> float:
            settle(gateway)
            began_ns, report = sdk.query(Script())
            assert report.turns_in_history == 1
            return elapsed_ms(began_ns, report.first_request_ns)

        ours, theirs = turn_about(sizes, lambda: new_session_ms(gateway), sdk_ms)
    return [medians_row("New session, to the first model request", ours, SDK_NAME, theirs, 1 / 20)]


def measure_resume(sizes: Sizes) -> list[Row]:
    """Each round makes its sessions anew, as a resume adds a turn."""
    with ScriptedModel() as model, Site() as site, running_gateway(model) as gateway, AgentSdk(model) as sdk:
        url, flags = f"{site.url}/form", flags_of_sandbox(gateway)

        def glovebox_ms() -> float:
            session_id, _ = play(gateway, Script(), url=url)
            for _ in range(EARLIER_TURNS - 1):
                play(gateway, Script(), session_id=session_id)
            gateway.suspend(session_id)
            site.visits.clear()
            script = Script(looks_for=FORM_TITLE)
            milliseconds, _, report = time_to_model(gateway, script, session_id=session_id)
            assert report.turns_in_history == EARLIER_TURNS + 1
            assert len(site.visits_to("/form")) == 1
            assert len(set(sandbox_ids(gateway, session_id))) == 2
            delete(gateway, session_id)
            return milliseconds

        def page_load_ms() -> float:
            with BareChromium(flags) as chromium:
                chromium.start_ms()
                settle(gateway)
                return chromium.load_ms(url, FORM_TITLE)

        def sdk_ms() -> float:
            session_id = sdk.open_session([Script() for _ in range(EARLIER_TURNS)])
            sdk.close_sessions()
            settle(gateway)
            began_ns, report = sdk.query(Script(), resume=session_id)
            assert report.turns_in_history == EARLIER_TURNS + 1
            return elapsed_ms(began_ns, report.first_request_ns)

        ours, loads, theirs = turn_about(sizes, glovebox_ms, page_load_ms, sdk_ms)
    name = f"Resumed session of {EARLIER_TURNS} turns"
    own_part = median(ours) - median(loads)
    return [
        medians_row(f"{name}, with its page", ours, "Chromium's load", loads, None),
        ratio_row(f"{name}, less that load", own_part, SDK_NAME, median(theirs), 1 / 10, "ms"),
    ]
