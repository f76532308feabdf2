"""Many open event streams, and readers that have stopped reading."""

import resource
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

from driving import play, running_gateway, settle
from footprint import anonymous_kib
from raw_http import Connection, first_seen_ns, kept_alive
from sampling import elapsed_ms, turn_about
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import Script
from stand_ins.tab import StandInTab
from table import Row, bound_row, count_row, medians_row

from harness.gateway import Gateway

STREAMS_A_SESSION = 10
STALLED_READERS = 10
STALLED_BUFFER_BYTES = 1 << 16
MOST_SLOWDOWN = 1.25  # "slows nobody", with room for the noise of a few milliseconds


def open_stream(stack: ExitStack, gateway: Gateway, session_id: str) -> Connection:
    connection = stack.enter_context(Connection(gateway.url))
    # A fixed size, which the kernel then does not grow.
    connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, STALLED_BUFFER_BYTES)
    connection.send("GET", f"/api/sessions/{session_id}/events")
    assert connection.read_until(b"\r\n\r\n").startswith(b"HTTP/1.1 200")
    return connection


def receives(stream: Connection, words: str) -> bool:
    with suppress(OSError):
        stream.read_until(words.encode())
        return True
    return False


def measure_open_streams(model: ScriptedModel, count: int) -> list[Row]:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    assert most_files > count + 100, f"the hard limit of {most_files} open files is too low"
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with (
        running_gateway(model, {"sandbox.warm": 0}) as gateway,
        StandInTab(gateway) as tab,
        ExitStack() as stack,
    ):
        gateway.suspend(play(gateway, Script(), browser=tab.browser_id)[0])
        sessions = [gateway.new_session(browser=tab.browser_id) for _ in range(0, count, STREAMS_A_SESSION)]
        settle(gateway)
        before_kib = anonymous_kib(gateway.process.pid)
        streams = [open_stream(stack, gateway, sessions[at // STREAMS_A_SESSION]) for at in range(count)]
        opened_kib = anonymous_kib(gateway.process.pid)
        served = 0
        for at, session_id in enumerate(sessions):
            _, report = play(gateway, Script(), session_id=session_id)
            gateway.suspend(session_id)
            for stream in streams[at * STREAMS_A_SESSION : (at + 1) * STREAMS_A_SESSION]:
                stream.socket.settimeout(2)
                served += receives(stream, str(report.first_request_ns))
        each_kib = (max(opened_kib, anonymous_kib(gateway.process.pid)) - before_kib) / count
    return [
        bound_row(f"Gateway memory for each of {count:,} streams", each_kib, 30, "KiB"),
        count_row("Streams that then got a new event", served, count),
    ]


def measure_stalled_readers(model: ScriptedModel, sizes: Sizes) -> list[Row]:
    with running_gateway(model, {"sandbox.warm": 0}) as gateway:
        # More than the kernel will buffer, so that the gateway's writes really do block.
        most_buffered = int(Path("/proc/sys/net/ipv4/tcp_wmem").read_text().split()[2])
        backlog = Script(tokens=(most_buffered + 8 * STALLED_BUFFER_BYTES) // 4096, token_padding=4096)
        session_id, _ = play(gateway, backlog)

        def turn_ms(stalled_count: int) -> float:
            with ExitStack() as stack, kept_alive(gateway.url) as connection:
                stalled = [open_stream(stack, gateway, session_id) for _ in range(stalled_count)]
                settle(gateway, live_sessions=1)
                script = Script(tool_calls=3, tokens=50)
                sent_ns = connection.send(
                    "POST", "/stream", {"intent": script.prompt, "session_id": session_id}
                )
                read_ns = first_seen_ns(connection.read_stream(), b'"status":"completed"')
                assert all(receives(stream, script.name) for stream in stalled), (
                    "a stalled reader lost events"
                )
            return elapsed_ms(sent_ns, read_ns)

        ours, unhindered = turn_about(sizes, lambda: turn_ms(STALLED_READERS), lambda: turn_ms(0))
    name = f"A turn with {STALLED_READERS} stalled readers"
    return [medians_row(name, ours, "with none", unhindered, MOST_SLOWDOWN)]


def measure(sizes: Sizes) -> list[Row]:
    with ScriptedModel() as model:
        return measure_open_streams(model, sizes.streams) + measure_stalled_readers(model, sizes)
