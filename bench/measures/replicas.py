"""Replicas on PostgreSQL beside one gateway on SQLite, and the load that they put on the database."""

import asyncio
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from driving import delete, new_session_ms, running_gateway, time_to_model
from footprint import cpu_ms
from sampling import turn_about
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import Script
from stand_ins.working_agents import CYCLE_S
from stand_ins.working_world import PacedModel
from table import Row, figure, medians_row, ratio_row

from harness.gateway import Gateway
from harness.replicas import Replicas
from harness.sandboxes import descendants
from harness.stores import Postgres
from measures.tool_call import CALLS_A_TURN
from measures.working import TOKENS, begin_work, run_apart

CYCLES = 4


@dataclass
class Cost:
    """Of one working session's cycle."""

    gateway_ms: float
    database_ms: float
    log_kb: float


def tool_gaps(gateway: Gateway) -> list[float]:
    _, session_id, report = time_to_model(gateway, Script(tool_calls=CALLS_A_TURN))
    delete(gateway, session_id)
    return report.tool_gaps_ms


def latencies(sizes: Sizes, postgres: Postgres) -> list[Row]:
    with ScriptedModel() as model, tempfile.TemporaryDirectory() as folder:
        (replica,) = Replicas(folder, postgres, 1, model=model).members
        with (
            replica,
            running_gateway(model) as usual,
            running_gateway(model, {"storage.sync": "full"}) as synced,
        ):
            gateways = replica, usual, synced
            starts = turn_about(sizes, *(partial(new_session_ms, one) for one in gateways))
            calls = [
                list(chain(*turns))
                for turns in turn_about(sizes, *(partial(tool_gaps, one) for one in gateways))
            ]
    return [
        medians_row(f"{name} on PostgreSQL", times[0], peer, theirs, most)
        for name, times in (("New session", starts), ("Tool call", calls))
        for peer, theirs, most in (("SQLite", times[1], 2), ('SQLite with sync = "full"', times[2], None))
    ]


async def cost_of_work(
    stack: ExitStack, folder: Path, postgres: Postgres, replicas: int, sessions: int
) -> Cost:
    def make(model: PacedModel, settings: dict) -> list[Gateway]:
        return Replicas(folder, postgres, replicas, model=model, settings=settings).members

    def used() -> list[float]:
        log_bytes = float(postgres.sql("SELECT pg_current_wal_lsn() - '0/0'"))
        servers = [pid for pid in descendants(postgres.process.pid) if Path(f"/proc/{pid}").exists()]
        return [*(sum(sum(cpu_ms(pid)) for pid in group) for group in (pids, servers)), log_bytes / 1000]

    pids, tally = await begin_work(stack, folder, sessions, PacedModel(TOKENS), make if replicas else None)
    before, tally.cycles = used(), 0
    await asyncio.sleep(CYCLES * CYCLE_S)
    assert not tally.failed
    return Cost(*((now - then) / tally.cycles for now, then in zip(used(), before, strict=True)))


def measure(sizes: Sizes) -> list[Row]:
    with Postgres() as postgres:
        rows = latencies(sizes, postgres)
        sqlite, one, three = (
            run_apart(
                partial(cost_of_work, postgres=postgres, replicas=count, sessions=sizes.working_sessions // 5)
            )
            for count in (0, 1, 3)
        )
    name = "CPU for a working session's cycle"
    return [
        *rows,
        ratio_row(f"{name}, one replica", one.gateway_ms, "SQLite", sqlite.gateway_ms, 1.5, "ms"),
        ratio_row(f"{name}, three replicas", three.gateway_ms, "one replica", one.gateway_ms, 1.1, "ms"),
        Row("PostgreSQL's CPU for it, with three", figure(three.database_ms, "ms")),
        Row("PostgreSQL's log for it", figure(three.log_kb, "kB")),
    ]
