"""Takes samples turn about, each on a machine that has come to rest."""

import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sizes import Sizes

from harness.sandboxes import descendants
from harness.waiting import wait_until

Sample = TypeVar("Sample")

WINDOW_S = 0.1
MOST_OWN_CORES = 0.03
MOST_MACHINE_CORES = 0.25
WINDOWS_GIVEN_TO_OTHERS = 10
CPU_STATES = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal")

waits_by_outcome: Counter[str] = Counter()


def elapsed_ms(began_ns: int, ended_ns: int) -> float:
    """Between two readings of time.monotonic_ns, whose clock all processes share."""
    return (ended_ns - began_ns) / 1e6


def turn_about(sizes: Sizes, *takers: Callable[[], Sample]) -> list[tuple[Sample, ...]]:
    """Each taker's samples, without those that warm up."""
    rounds = [[take() for take in takers] for _ in range(sizes.warm_up_rounds + sizes.rounds)]
    return list(zip(*rounds[sizes.warm_up_rounds :], strict=True))


def _own_demand_s() -> float:
    """The time that the processes under this one have run, or have waited to."""
    total_ns = 0
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                total_ns += sum(map(int, (thread / "schedstat").read_text().split()[:2]))
    return total_ns / 1e9


def _machine_s(*states: str) -> float:
    ticks = dict(zip(CPU_STATES, Path("/proc/stat").read_text().split()[1:], strict=False))
    return sum(int(ticks[state]) for state in states) / os.sysconf("SC_CLK_TCK")


def _machine_busy_s() -> float:
    return _machine_s("user", "nice", "system")


def stolen_s() -> float:
    """How long a virtual machine's host has kept its cores waiting."""
    return _machine_s("steal")


def _cores_used(clock: Callable[[], float]) -> float:
    before = clock()
    time.sleep(WINDOW_S)
    return abs(clock() - before) / WINDOW_S  # a process that ends takes its time out of the sum


def wait_until_quiet() -> None:
    """The benchmark's own processes must rest. Others may never, so such waits are counted for the report."""
    wait_until(lambda: _cores_used(_own_demand_s) <= MOST_OWN_CORES, "the benchmark's processes rest", 120)
    is_quiet = any(_cores_used(_machine_busy_s) <= MOST_MACHINE_CORES for _ in range(WINDOWS_GIVEN_TO_OTHERS))
    waits_by_outcome["quiet" if is_quiet else "busy"] += 1
