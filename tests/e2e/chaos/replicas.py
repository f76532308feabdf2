"""The chaos run on three replicas behind nginx."""

import itertools
import signal
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial

import httpx

from harness.replicas import Replicas
from harness.stores import Postgres
from harness.waiting import wait_until

from . import audit
from .clients import Client
from .run import CLIENTS, audit_work, strike, work_through
from .shop import Buyer, Shop

LEASE_S = 2
FAULTS = (
    "kill replica",
    "pause replica",
    "cut replica off",
    "restart database",
    "crash database",
    "roll replicas",
    "kill agent",
    "cut client",
    "cut provider",
)
# The greedy key has room for a few calls at a time, and spends it all early in a run.
GREEDY_BUDGET_USD = 0.3
SETTINGS = {
    "cluster.lease_s": LEASE_S,
    "model.max_tokens": 1024,
    "tiers.greedy.usd_per_day": GREEDY_BUDGET_USD,
}


def run_replica_chaos(folder, backend, fault_count, seed):
    folder = tempfile.mkdtemp(dir=folder)
    with (
        Shop() as shop,
        Buyer(shop) as buyer,
        Postgres() as postgres,
        Replicas(folder, postgres, 3, backend, buyer, SETTINGS, has_cables=True) as replicas,
    ):
        greedy = Spender(replicas.new_key(tier="greedy"))
        greedy.start()
        clients = [Client(f"c{at}", replicas.url.removeprefix("http://"), shop) for at in range(CLIENTS)]
        report = work_through(FAULTS, fault_count, seed, clients, partial(_strike, replicas, buyer))
        greedy.is_stopping.set()
        greedy.join()
        replicas.wait_until_whole()
        audit_work(report, replicas, buyer, clients)
        report.breaches += _budget_breaches(replicas, greedy.key.key_id)
        report.breaches += _leftovers(replicas)
    return report


class Spender(threading.Thread):
    """Starts turns on any replica, two at a time, for as long as its key lets it."""

    def __init__(self, key):
        super().__init__(daemon=True)
        self.key, self.is_stopping = key, threading.Event()

    def run(self):
        for wait_s in itertools.cycle((0, 5)):
            if self.is_stopping.wait(0.3):
                return
            with suppress(httpx.HTTPError):
                self.key.http.post("/run", json={"intent": Buyer.SMALL_TALK, "wait_s": wait_s})


def _strike(replicas, buyer, fault, client):
    if fault.endswith("database"):
        replicas.postgres.stop(crashes=fault.startswith("crash"))
        replicas.postgres.start()
    elif fault == "roll replicas":
        for member in replicas.members:
            member.restart()
    elif "replica" in fault:
        victim = replicas.owner_of(client.session_id)
        if victim is None:
            return False
        _take_out(replicas, victim, fault)
    else:
        return strike(replicas, buyer, fault, client)
    return True


def _take_out(replicas, victim, fault):
    """It stays away until the others have removed it."""
    begin, end = {
        "kill replica": (partial(victim.stop, signal.SIGKILL), victim.start),
        "pause replica": [
            partial(victim.process.send_signal, how) for how in (signal.SIGSTOP, signal.SIGCONT)
        ],
        "cut replica off": (victim.cable.cut, victim.cable.mend),
    }[fault]
    begin()
    time.sleep(LEASE_S)
    wait_until(
        lambda: not replicas.sql(f"SELECT 1 FROM replicas WHERE url = '{victim.url}'"), "it is removed", 60
    )
    end()
    replicas.wait_until_whole()


def _budget_breaches(replicas, key_id):
    spent = float(
        replicas.sql(
            f"SELECT coalesce(sum(cost_usd + unconfirmed_usd), 0) FROM usage WHERE key_id = '{key_id}'"
        )
    )
    if not 0 < spent <= GREEDY_BUDGET_USD:
        yield f"a key with a budget of ${GREEDY_BUDGET_USD} has spent ${spent}"


def _leftovers(replicas):
    unfinished = "SELECT turn_id FROM turns WHERE done_event IS NULL"
    wait_until(lambda: not replicas.sql(unfinished), "every turn has ended", 120)
    for member in replicas.members:
        member.stop()
        yield from (f"left over: {one}" for one in audit.leftovers(member))
    for table in ("replicas", "reservations"):
        if rows := replicas.sql(f"SELECT * FROM {table}"):
            yield f"left over in {table}: {rows}"
