"""The full display beside the headless one: its start, and what a session with it holds."""

from contextlib import ExitStack
from functools import partial

from driving import running_gateway, settle
from footprint import pss_kib
from sampling import turn_about
from sizes import Sizes
from stand_ins.model import ScriptedModel
from table import Row, medians_row, ratio_row

from harness.gateway import Gateway
from harness.sandboxes import descendants
from harness.site import Site
from measures.cold_start import first_snapshot_ms

DISPLAYS = ("full", "headless")


def sandbox_mib(gateway: Gateway, url: str, sessions: int) -> float:
    for _ in range(sessions):
        gateway.run(f"go to {url}", "completed")
    settle(gateway, sessions)
    kib = sum(map(pss_kib, descendants(gateway.process.pid)))
    gateway.delete_sessions()
    settle(gateway)
    return kib / sessions / 1024


def gateways_for(stack: ExitStack, model: ScriptedModel, warm: int) -> list[Gateway]:
    settings = [{"sandbox.warm": warm, "browser.display": display} for display in DISPLAYS]
    return [stack.enter_context(running_gateway(model, one)) for one in settings]


def start_row(name: str, gateways: list[Gateway], url: str, sizes: Sizes) -> Row:
    full, headless = turn_about(sizes, *(partial(first_snapshot_ms, gateway, url) for gateway in gateways))
    return medians_row(f"Full display: {name}, to the first snapshot", full, "headless", headless, None)


def measure(sizes: Sizes) -> list[Row]:
    with ScriptedModel() as model, Site() as site:
        url = f"{site.url}/form"
        with ExitStack() as stack:
            rows = [start_row("from the warm pool", gateways_for(stack, model, 1), url, sizes)]
        with ExitStack() as stack:
            gateways = gateways_for(stack, model, 0)
            rows.append(start_row("no pool", gateways, url, sizes))
            for sessions in sorted({1, sizes.memory_sessions}):
                full, headless = (sandbox_mib(gateway, url, sessions) for gateway in gateways)
                name = f"Full display: PSS of a whole sandbox, with {sessions} live"
                rows.append(ratio_row(name, full, "headless", headless, None, "MiB"))
    return rows
