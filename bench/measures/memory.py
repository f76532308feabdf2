"""What a live session holds, Chromium aside. Sessions share their programs' pages, so the count matters."""

from driving import FORM_TITLE, play, running_gateway, settle
from footprint import anonymous_kib, pss_kib
from peers.agent_sdk import SDK_NAME, AgentSdk
from sampling import wait_until_quiet
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import Script
from table import Row, bound_row, ratio_row

from harness.sandboxes import descendants
from harness.site import Site

TOOL_CALLS = 3


def glovebox_mib(model: ScriptedModel, url: str, sessions: int) -> float:
    with running_gateway(model, {"sandbox.warm": 0, "sandbox.max": sessions}) as gateway:

        def open_session() -> None:
            play(gateway, Script(tool_calls=TOOL_CALLS, looks_for=FORM_TITLE), url=url)

        open_session()  # what only the first one costs is no part of each
        gateway.delete_sessions()
        settle(gateway)
        host = gateway.process.pid
        before_kib = anonymous_kib(host)
        for _ in range(sessions):
            open_session()
        settle(gateway, sessions)
        ours = {pid: name for pid, name in descendants(host).items() if not name.startswith("chrom")}
        assert list(ours.values()).count("glovebox-agent") == sessions, ours
        return (sum(map(pss_kib, ours)) + max(0, anonymous_kib(host) - before_kib)) / sessions / 1024


def sdk_mib(model: ScriptedModel, sessions: int) -> float:
    with AgentSdk(model) as sdk:
        sdk.open_session([Script(tool_calls=TOOL_CALLS)])
        sdk.close_sessions()
        host = sdk.process.pid
        before_kib = anonymous_kib(host)
        for _ in range(sessions):
            sdk.open_session([Script(tool_calls=TOOL_CALLS)])
        wait_until_quiet()
        theirs = descendants(host)
        assert len(theirs) == sessions, theirs
        return (sum(map(pss_kib, theirs)) + max(0, anonymous_kib(host) - before_kib)) / sessions / 1024


def measure(sizes: Sizes) -> list[Row]:
    rows = []
    with ScriptedModel() as model, Site() as site:
        for sessions in sorted({1, sizes.memory_sessions}):
            ours, theirs = glovebox_mib(model, f"{site.url}/form", sessions), sdk_mib(model, sessions)
            name = f"PSS of a session, with {sessions} live"
            rows += [bound_row(name, ours, 8, "MiB"), ratio_row(name, ours, SDK_NAME, theirs, 1 / 20, "MiB")]
    return rows
