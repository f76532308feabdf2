import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from harness.gateway import Gateway, named
from harness.sandboxes import Sandbox, docker
from harness.waiting import wait_until

from . import audit
from .clients import PATIENCE_S, Client
from .shop import Buyer, Shop

CLIENTS = 3
LONGEST_CALM_S = 2
FAULTS = (
    "kill gateway",
    "stop gateway",
    "kill agent",
    "kill Chromium",
    "kill container",
    "cut client",
    "cut provider",
)


@dataclass
class Report:
    faults: Counter = field(default_factory=Counter)
    endings: Counter = field(default_factory=Counter)  # "completed", or the error's code
    events: int = 0
    resumes: int = 0
    unknown_outcomes: int = 0
    failures: list = field(default_factory=list)  # why each turn that did not complete ended
    breaches: list = field(default_factory=list)

    @property
    def completed_share(self):
        return self.endings["completed"] / self.endings.total()


def run_chaos(folder, backend, fault_count, seed):
    """The seed fixes the faults, their order and the pauses. What each one hits is up to the clock."""
    # The audit tells this gateway's sandboxes from those of others by the name of its folder.
    folder = tempfile.mkdtemp(dir=folder)
    with (
        Shop() as shop,
        Buyer(shop) as buyer,
        Gateway(folder, backend, buyer, {"sandbox.warm": 2}) as gateway,
    ):
        gateway.keep_port()
        at_rest = _descriptors_at_rest(gateway, buyer)
        clients = [Client(f"c{at}", gateway.settings["server.listen"], shop) for at in range(CLIENTS)]
        report = work_through(FAULTS, fault_count, seed, clients, partial(strike, gateway, buyer))
        audit_work(report, gateway, buyer, clients)
        _audit_leftovers(report, gateway, buyer, at_rest)
    return report


def work_through(faults, fault_count, seed, clients, strike_at):
    """Keeps the clients at work until every fault has struck, and lets them finish."""
    for client in clients:
        client.start()
    report, chance = Report(), random.Random(seed)
    order = [fault for _ in range(fault_count) for fault in chance.sample(faults, len(faults))]
    for fault in order[:fault_count]:
        time.sleep(chance.uniform(0, LONGEST_CALM_S))
        victims = chance.sample(clients, len(clients))
        wait_until(lambda: any(strike_at(fault, one) for one in victims), fault, PATIENCE_S)  # noqa: B023
        report.faults[fault] += 1
    for client in clients:
        client.is_stopping.set()
    for client in clients:
        client.join(PATIENCE_S)
    return report


def strike(gateway, buyer, fault, client):
    """Gives whether there was something to hit."""
    if fault.endswith("gateway"):
        gateway.restart(signal.SIGKILL if fault.startswith("kill") else signal.SIGTERM)
        return True
    if fault.startswith("cut"):
        return client.cut_connection() if fault == "cut client" else buyer.cut_connections()
    with suppress(OSError, IndexError, StopIteration, TypeError, subprocess.CalledProcessError):
        sandbox = Sandbox(gateway, client.session_id)
        if fault == "kill container" and gateway.backend == "docker":
            docker("kill", sandbox.container)
        else:
            victim = {"kill agent": sandbox.agent, "kill Chromium": sandbox.chromium}.get(fault, sandbox.root)
            os.kill(victim, signal.SIGKILL)
        return True
    return False


def audit_work(report, gateway, buyer, clients):
    events = []
    for client in clients:
        if client.failure or client.is_alive():
            report.breaches.append(f"client {client.name} could not finish: {client.failure!r}")
        for session_id, seen in client.seen.items():
            stored = gateway.events(session_id)
            report.breaches += audit.event_breaches(session_id, seen, stored)
            events += stored
    report.breaches += audit.order_breaches(buyer.shop.orders, events)
    report.breaches += [f"the model refused a request: {reason}" for reason in buyer.rejections]
    report.events, report.resumes = len(events), len(named(events, "resumed"))
    report.unknown_outcomes = sum(
        "outcome is unknown" in result["text"] for result in named(events, "tool_result")
    )
    report.failures = [done["error"]["message"] for done in named(events, "done") if done["error"]]
    report.endings.update(
        done["error"]["code"] if done["error"] else "completed" for done in named(events, "done")
    )


def _descriptors_at_rest(gateway, buyer):
    def has_full_pool():
        return (
            sum(
                "sbx_" in one and one.startswith(("/run", str(gateway.data_dir)))
                for one in audit.leftovers(gateway)
            )
            == 2
        )

    wait_until(has_full_pool, "only the warm sandboxes are there", 60)
    # A warm sandbox may still be starting, so this waits for the count to stand still.
    counts = [None]
    while counts[-10:] != counts[-1:] * 10:
        counts.append(audit.descriptor_kinds(gateway, buyer.port))
        time.sleep(0.1)
    return counts[-1]


def _audit_leftovers(report, gateway, buyer, at_rest):
    gateway.http.close()
    # The gateway keeps its connections to the provider for the next calls.
    extra = _descriptors_at_rest(gateway, buyer) - at_rest - Counter(provider=CLIENTS)
    if extra:
        report.breaches.append(f"descriptors are left open: {dict(extra)}")
    assert any(one.startswith("process") for one in audit.leftovers(gateway)), "the search finds sandboxes"
    gateway.stop()
    report.breaches += [f"left over: {one}" for one in audit.leftovers(gateway)]
