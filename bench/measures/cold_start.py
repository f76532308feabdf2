"""With no warm pool, from a request to the first snapshot of its page."""

from contextlib import ExitStack
from functools import partial

from driving import FORM_TITLE, running_gateway, settle
from peers.chromium import BareChromium, flags_of_sandbox
from raw_http import first_seen_ns, kept_alive
from sampling import elapsed_ms, turn_about, wait_until_quiet
from sizes import Sizes
from stand_ins.model import ScriptedModel
from table import Row, medians_row

from harness.gateway import Gateway
from harness.sandboxes import why_no_docker
from harness.site import Site

TARGETS = {"bubblewrap": 1.3, "docker": None}
NAME = "No pool, to the first snapshot, on {}"


def first_snapshot_ms(gateway: Gateway, url: str) -> float:
    with kept_alive(gateway.url) as connection:
        settle(gateway)
        sent_ns = connection.send("POST", "/stream", {"intent": f"go to {url}"})
        read_ns = first_seen_ns(connection.read_stream(), b"Terms and conditions")  # the form's last field
    gateway.delete_sessions()
    settle(gateway)
    return elapsed_ms(sent_ns, read_ns)


def bare_start_ms(flags: list[str], url: str) -> float:
    with BareChromium(flags, url) as chromium:
        wait_until_quiet()
        return chromium.start_ms(FORM_TITLE)


def measure(sizes: Sizes) -> list[Row]:
    backends = ["bubblewrap"] if why_no_docker() else list(TARGETS)
    with ScriptedModel() as model, Site() as site, ExitStack() as stack:
        url = f"{site.url}/form"
        gateways = [stack.enter_context(running_gateway(model, {"sandbox.warm": 0}, one)) for one in backends]
        takers = [partial(first_snapshot_ms, gateway, url) for gateway in gateways]
        *ours, bare = turn_about(sizes, *takers, partial(bare_start_ms, flags_of_sandbox(gateways[0]), url))
    rows = [
        medians_row(NAME.format(backend), times, "bare Chromium", bare, TARGETS[backend])
        for backend, times in zip(backends, ours, strict=True)
    ]
    if why_no_docker():
        rows.append(Row(NAME.format("docker"), "not run", why_no_docker()))
    return rows
