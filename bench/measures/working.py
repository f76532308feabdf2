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
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlsplit

import uvloop
from footprint import anonymous_kib, cpu_ms, machine_cpu_ms, written_bytes
from peers.nginx import nginx_stream_before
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


class BareReader(Reader):
    """Is called by its agent, through the relay."""

    def connection_made(self, _: asyncio.Transport) -> None:
        pass


def start_agents(stack: ExitStack, doors: Path, *numbers: int) -> subprocess.Popen:
    """The numbers are how many, and for a gateway's doors the site's port."""
    command = [sys.executable, "-m", "stand_ins.working_agents", doors, *map(str, numbers)]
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
    await settle(tally, len(sessions), agents)
    return [gateway.process.pid for gateway in gateways], tally


async def settle(tally: Tally, count: int, agents: list[subprocess.Popen]) -> None:
    async with asyncio.timeout(120):
        while len(tally.streaming | tally.failed) < count:
            assert all(one.poll() is None for one in agents), "an agent failed"
            await asyncio.sleep(0.1)
    await asyncio.sleep(2 * CYCLE_S)  # for the cycles that the starts made late
    tally.delays_ns, tally.cycles, tally.working = array("q"), 0, set()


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


@dataclass
class Load:
    """What a process did while the sessions worked. CPU and bytes are for one cycle."""

    sessions: int
    on_time: float
    delays_ms: list[float]  # by percentile
    loop_ms: float
    other_threads_ms: float
    stand_ins_ms: float
    busy: float
    written_kb: float
    memory_mib: float


async def watch(pid: int, tally: Tally, count: int) -> Load:
    def spent() -> tuple[float, ...]:
        return *cpu_ms(pid), machine_cpu_ms(), written_bytes(pid) / 1000

    before = spent()
    await asyncio.sleep(CYCLES * CYCLE_S)
    loop, others, machine, written = (
        (now - then) / tally.cycles for now, then in zip(spent(), before, strict=True)
    )
    return Load(
        sessions=len(tally.working - tally.failed),
        on_time=min(tally.cycles, len(tally.delays_ns) / TOKENS) / (count * CYCLES),
        delays_ms=[delay / 1e6 for delay in quantiles(tally.delays_ns, n=100)],
        loop_ms=loop,
        other_threads_ms=others,
        stand_ins_ms=machine - loop - others,
        busy=machine * tally.cycles / (CYCLES * CYCLE_S * 1000 * os.cpu_count()),
        written_kb=written,
        memory_mib=anonymous_kib(pid) / 1024,
    )


async def through_gateway(stack: ExitStack, folder: Path, count: int) -> Load:
    (pid,), tally = await begin_work(stack, folder, count, PacedModel(TOKENS))
    return await watch(pid, tally, count)


async def through_nginx(stack: ExitStack, _: Path, count: int) -> Load:
    """The floor: the same bytes on the same ways, with nothing read, checked, metered or stored."""
    loop, tally, model = asyncio.get_running_loop(), Tally(), PacedModel(TOKENS)
    await model.start()
    ports = {"model": urlsplit(model.url).port}
    for name, protocol in (("site", Site), ("readers", partial(BareReader, tally, None))):
        server = await loop.create_server(protocol, "127.0.0.1", 0, backlog=4096)
        ports[name] = server.sockets[0].getsockname()[1]
    sockets, pid = stack.enter_context(nginx_stream_before(buffer_kib=128, **ports))
    await settle(tally, count, [start_agents(stack, Path(sockets), count)])
    return await watch(pid, tally, count)


def rows_of(ours: Load, bare: Load, count: int) -> list[Row]:
    def beside(row: Row, theirs: str) -> Row:
        return replace(row, theirs=f"{theirs}, nginx")

    def timed(name: str, of: Callable[[Load], float], most: float | None = None) -> Row:
        row = bound_row(name, of(ours), most, "ms") if most else Row(name, figure(of(ours), "ms"))
        return beside(row, figure(of(bare), "ms"))

    on_time = Row("Their cycles done in time", f"{ours.on_time:.1%}", "", "", ">= 98%", ours.on_time >= 0.98)
    return [
        beside(count_row("Working sessions at once, none failing", ours.sessions, count), str(bare.sessions)),
        beside(on_time, f"{bare.on_time:.1%}"),
        timed("Their tokens' delay, p50", lambda load: load.delays_ms[49]),
        timed("Their tokens' delay, p99", lambda load: load.delays_ms[98], 100),
        timed("The event loop's CPU for a cycle", lambda load: load.loop_ms, 7),
        timed("Other threads' CPU for a cycle", lambda load: load.other_threads_ms),
        timed("The stand-ins' and the rest of the machine's", lambda load: load.stand_ins_ms),
        beside(Row("The cores' busy time", f"{ours.busy:.0%}"), f"{bare.busy:.0%}"),
        Row("Bytes written for a cycle", figure(ours.written_kb, "kB")),
        Row("The gateway's memory with them", figure(ours.memory_mib, "MiB")),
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
    count = sizes.working_sessions
    ours, bare = (run_apart(partial(run, count=count)) for run in (through_gateway, through_nginx))
    return rows_of(ours, bare, count) + run_apart(only_stream)
