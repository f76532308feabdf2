"""Many sessions that work at once, as docs/kubernetes.md defines that, with a reader on each."""

import asyncio
import gc
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlsplit

import uvloop
from footprint import anonymous_kib, cpu_ms, written_bytes
from sizes import Sizes
from stand_ins.script import TOKEN_PATTERN
from stand_ins.working_agents import CYCLE_S
from stand_ins.working_world import PacedModel, Site
from table import Row, bound_row, count_row, figure

from harness.gateway import OWNER_KEY, Gateway
from harness.rogue import build_idle_agent, taken_over
from harness.waiting import wait_until

CYCLES = 6
TOKENS = 100
STREAMING_SESSIONS = 40


@dataclass
class Tally:
    delays_ns: array = field(default_factory=lambda: array("q"))
    cycles: int = 0
    streaming: set["Reader"] = field(default_factory=set)
    working: set["Reader"] = field(default_factory=set)  # those that have ended a cycle
    failed: set["Reader"] = field(default_factory=set)


class Reader(asyncio.Protocol):
    """Begins a turn with /stream, and notes how old each token is when it arrives."""

    def __init__(self, tally: Tally, session_id: str | None) -> None:
        self.tally, self.session_id, self.unfinished = tally, session_id, b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        body = json.dumps({"intent": "Work", "session_id": self.session_id})
        head = f"POST /stream HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {OWNER_KEY}\r\n"
        transport.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())

    def data_received(self, piece: bytes) -> None:
        read_ns = time.monotonic_ns()
        lines, _, self.unfinished = (self.unfinished + piece).rpartition(b"\n")
        self.tally.delays_ns.extend([read_ns - int(written) for written in TOKEN_PATTERN.findall(lines)])
        if b"event: text" in lines:
            self.tally.streaming.add(self)
        if b"event: tool_result" in lines:
            self.tally.cycles += 1
            self.tally.working.add(self)
        if b"event: done" in lines or b"event: resumed" in lines or b'"error":' in lines + self.unfinished:
            print(piece, file=sys.stderr)
            self.tally.failed.add(self)

    def connection_lost(self, _: Exception | None) -> None:
        self.tally.failed.add(self)


def start_agents(stack: ExitStack, doors: Path, count: int, site_port: int) -> subprocess.Popen:
    command = [sys.executable, "-m", "stand_ins.working_agents", doors, str(count), str(site_port)]
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    agents = stack.enter_context(subprocess.Popen(command, env={"PYTHONPATH": path}))
    stack.callback(agents.kill)
    return agents


# Makes the gateways, from a model and settings.
Gateways = Callable[[PacedModel, dict], list[Gateway]]


def lone_gateway(folder: Path) -> Gateways:
    return lambda model, settings: [Gateway(folder / "gateway", model=model, settings=settings)]


def owned_by(gateway: Gateway) -> str:
    session_id = gateway.new_session()
    gateway.suspend(session_id)
    return session_id


async def begin_work(
    stack: ExitStack, folder: Path, count: int, model: PacedModel, make: Gateways | None = None
) -> tuple[list[int], Tally]:
    """Gives the gateways' process ids once `count` sessions stream on each.

    As behind a round-robin balancer, a session's reader is at any of them.
    """
    loop, tally = asyncio.get_running_loop(), Tally()
    await model.start()
    site = await loop.create_server(Site, "127.0.0.1", 0, backlog=4096)
    settings = {"sandbox.agent": str(build_idle_agent(folder)), "sandbox.warm": 0, "sandbox.max": count}
    gateways, agents = (make or lone_gateway(folder))(model, settings), []
    for gateway in gateways:
        probe = Path(stack.enter_context(taken_over(gateway)).socket).parent
        wait_until(lambda probe=probe: not probe.exists(), "the sandbox that tried the backend is gone")
        stack.callback(gateway.stop, 9)  # the turns never end
        agents.append(start_agents(stack, probe.parent, count, site.sockets[0].getsockname()[1]))
    sessions = [owned_by(one) if len(gateways) > 1 else None for one in gateways for _ in range(count)]
    for at, session_id in enumerate(sessions):
        address = urlsplit(gateways[at % len(gateways)].url)
        await loop.create_connection(partial(Reader, tally, session_id), address.hostname, address.port)
        await asyncio.sleep(max(0.02, CYCLE_S / len(sessions)))
    async with asyncio.timeout(120):
        while len(tally.streaming | tally.failed) < len(sessions):
            assert all(one.poll() is None for one in agents), "an agent failed"
            await asyncio.sleep(0.1)
    await asyncio.sleep(2 * CYCLE_S)  # for the cycles that the starts made late
    tally.delays_ns, tally.cycles, tally.working = array("q"), 0, set()
    return [gateway.process.pid for gateway in gateways], tally


async def only_stream(stack: ExitStack, folder: Path) -> list[Row]:
    (pid,), tally = await begin_work(stack, folder, STREAMING_SESSIONS, PacedModel(tokens=2000))
    before = written_bytes(pid)
    await asyncio.sleep(3 * CYCLE_S)
    written_kb = (written_bytes(pid) - before) / len(tally.delays_ns) / 1000
    return [
        bound_row(
            f"Bytes written for a token, while {STREAMING_SESSIONS} sessions stream", written_kb, 1, "kB"
        )
    ]


async def work(stack: ExitStack, folder: Path, count: int) -> list[Row]:
    (pid,), tally = await begin_work(stack, folder, count, PacedModel(TOKENS))
    cpu_before, written_before = cpu_ms(pid), written_bytes(pid)
    await asyncio.sleep(CYCLES * CYCLE_S)
    loop_ms, other_ms = (
        (now - before) / tally.cycles for now, before in zip(cpu_ms(pid), cpu_before, strict=True)
    )
    written = (written_bytes(pid) - written_before) / tally.cycles
    delays_ms = [delay / 1e6 for delay in quantiles(tally.delays_ns, n=100)]
    on_time = min(tally.cycles, len(tally.delays_ns) / TOKENS) / (count * CYCLES)
    return [
        count_row("Working sessions at once, none failing", len(tally.working - tally.failed), count),
        Row("Their cycles done in time", f"{on_time:.1%}", target=">= 98%", met=on_time >= 0.98),
        Row("Their tokens' delay, p50", figure(delays_ms[49], "ms")),
        bound_row("Their tokens' delay, p99", delays_ms[98], 100, "ms"),
        bound_row("The event loop's CPU for a cycle", loop_ms, 7, "ms"),
        Row("Other threads' CPU for a cycle", figure(other_ms, "ms")),
        Row("Bytes written for a cycle", figure(written / 1000, "kB")),
        Row("The gateway's memory with them", figure(anonymous_kib(pid) / 1024, "MiB")),
    ]


def run_apart(run: Callable[[ExitStack, Path], Awaitable]):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    # Inside the loop, so that the agents end before the model and the site do.
    async def run_and_clean_up():
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            gc.disable()  # its pauses would count as the gateway's
            stack.callback(gc.enable)
            return await run(stack, Path(folder))

    return uvloop.run(run_and_clean_up())


def measure(sizes: Sizes) -> list[Row]:
    return run_apart(partial(work, count=sizes.working_sessions)) + run_apart(only_stream)
