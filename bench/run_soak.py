"""Mixed load for a long time, under which the gateway's memory and descriptors must stay flat.

The load pauses 12 times, evenly spaced, and with every session suspended the gateway is measured. The first
three readings are warm-up. "Flat" compares the median of the last three with that of the three after the
warm-up, half the run earlier: anonymous memory may be 5% higher, and descriptors 2 more.
"""

import argparse
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

from driving import running_gateway, settle
from footprint import anonymous_kib, descriptor_count
from mixed_load import Client
from stand_ins.model import ScriptedModel
from stand_ins.tab import StandInTab
from table import Row, any_missed, as_markdown, count_row, ratio_row
from versions import describe_setting

from harness.gateway import Gateway
from harness.site import Site

READINGS = 12
EARLY, LATE = slice(3, 6), slice(-3, None)
MOST_MEMORY_RATIO = 1.05
MOST_NEW_DESCRIPTORS = 2
FAILED = "failed"


def work_until(client: Client, deadline: float) -> Counter[str]:
    done: Counter[str] = Counter()
    while time.monotonic() < deadline:
        action = client.choose()
        try:
            action()
            done[action.__name__] += 1
        except Exception:  # counted, so that one fault does not cost the hour's readings
            traceback.print_exc()
            done[FAILED] += 1
            time.sleep(1)
    return done


def read_at_rest(gateway: Gateway, clients: list[Client]) -> tuple[float, int]:
    """The gateway's memory in MiB, and its descriptors."""
    for client in clients:
        client.rest()
    settle(gateway)
    return anonymous_kib(gateway.process.pid) / 1024, descriptor_count(gateway.process.pid)


def flatness_rows(memory_mib: tuple[float, ...], descriptors: tuple[int, ...]) -> list[Row]:
    early_mib, late_mib = median(memory_mib[EARLY]), median(memory_mib[LATE])
    early, late = median(descriptors[EARLY]), median(descriptors[LATE])
    most = early + MOST_NEW_DESCRIPTORS
    return [
        ratio_row("Memory at rest, late", late_mib, "early", early_mib, MOST_MEMORY_RATIO, "MiB"),
        Row("Descriptors at rest, late", str(late), f"{early}, early", "", f"<= {most}", late <= most),
    ]


def soak(minutes: float, client_count: int) -> list[Row]:
    done: Counter[str] = Counter()
    readings = []
    with ScriptedModel() as model, Site() as site, running_gateway(model) as gateway, ExitStack() as stack:
        tabs = [stack.enter_context(StandInTab(gateway)) for _ in range(client_count)]
        clients = [Client(gateway, f"{site.url}/form", tab.browser_id, seed) for seed, tab in enumerate(tabs)]
        threads = stack.enter_context(ThreadPoolExecutor(client_count))
        for number in range(1, READINGS + 1):
            deadline = time.monotonic() + 60 * minutes / READINGS
            done = sum(threads.map(work_until, clients, [deadline] * client_count), done)
            site.visits.clear()
            readings.append(read_at_rest(gateway, clients))
            progress = "{:.2f} MiB, {} descriptors".format(*readings[-1])
            print(f"{number} of {READINGS}: {progress}, after {done.total():,} actions", file=sys.stderr)
    failed = done.pop(FAILED, 0)
    return [
        *(Row(f"Actions: {name.replace('_', ' ')}", f"{count:,}") for name, count in sorted(done.items())),
        count_row("Actions that failed", failed, 0),
        *flatness_rows(*zip(*readings, strict=True)),
    ]


def main() -> bool:
    parser = argparse.ArgumentParser(prog="bench/run soak", description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=60)
    parser.add_argument("--clients", type=int, default=3)
    options = parser.parse_args()
    setting = describe_setting()
    rows = soak(options.minutes, options.clients)
    print(f"\n{setting}\n{options.minutes:g} minutes, {options.clients} clients\n\n{as_markdown(rows)}")
    return any_missed(rows)


if __name__ == "__main__":
    sys.exit(main())
