"""The CPU that a page's bytes cost on their way through the door, beside nginx's stream proxy."""

import socket
import socketserver
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from footprint import cpu_ms
from peers.nginx import nginx_stream_before
from sampling import turn_about
from sizes import Sizes
from stand_ins.working_agents import PAGE_CONNECTIONS, SCRATCH, tunnel_request
from stand_ins.working_world import BLOCK
from table import Row, medians_row

from harness.gateway import Gateway
from harness.rogue import build_idle_agent, taken_over

MIB_A_ROUND = 64


class Bytes(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        wanted = int(self.request.recv(100))
        for sent in range(0, wanted, len(BLOCK)):
            self.request.sendall(memoryview(BLOCK)[: wanted - sent])


def load(path: str, opening: bytes, size: int) -> None:
    with socket.socket(socket.AF_UNIX) as proxy:
        proxy.connect(path)
        if opening:
            proxy.sendall(opening)
            assert proxy.recv(100).startswith(b"HTTP/1.1 200")
        proxy.sendall(b"%d\n" % size)
        assert sum(iter(lambda: proxy.recv_into(SCRATCH), 0)) == size


def cost_of(pid: int, path: str, opening: bytes, connections: int) -> Callable[[], float]:
    def ms_a_mib() -> float:
        before = sum(cpu_ms(pid))
        for _ in range(connections):
            load(path, opening, (MIB_A_ROUND << 20) // connections)
        return (sum(cpu_ms(pid)) - before) / MIB_A_ROUND

    return ms_a_mib


def measure(sizes: Sizes) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, socketserver.TCPServer(("127.0.0.1", 0), Bytes) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        port = site.server_address[1]
        gateway = Gateway(Path(folder, "gateway"), settings={"sandbox.agent": str(build_idle_agent(folder))})
        with taken_over(gateway) as agent, nginx_stream_before(site=port) as (sockets, nginx_pid):
            gateway.begin("Work")
            agent.begin_turn()
            rows = []
            for how, connections in (
                ("in one download", 1),
                ("as ten connections", PAGE_CONNECTIONS * MIB_A_ROUND),
            ):
                ours, nginx = turn_about(
                    sizes,
                    cost_of(
                        gateway.process.pid, agent.socket, tunnel_request(port, agent.token), connections
                    ),
                    cost_of(nginx_pid, f"{sockets}/site", b"", connections),
                )
                rows.append(medians_row(f"CPU for a proxied MiB, {how}", ours, "nginx", nginx, 1.5))
        site.shutdown()
    return rows
