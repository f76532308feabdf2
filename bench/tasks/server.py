"""The one process that holds the gateway, the applications and the browsers, and answers `solve`."""

import json
import os
import shlex
import socketserver
import sys
import tempfile
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from .arms import GloveboxArm, PlaywrightArm, start_gateway
from .catalog import Task
from .errors import Refusal
from .seat import Seat

CLIENT = Path(__file__).with_name("client.py")


class CommandHandler(socketserver.StreamRequestHandler):
    server: "CommandServer"

    def handle(self) -> None:
        try:
            response = True, self.server.perform(*json.loads(self.rfile.readline()))
        except Refusal as refusal:
            response = False, str(refusal)
        except Exception:
            # The details may name a checker, so the solver does not get them.
            traceback.print_exc()
            response = False, "The rig failed. Its own output has the cause."
        self.wfile.write(json.dumps(response).encode())


class CommandServer(socketserver.ThreadingUnixStreamServer):
    timeout = 0.2

    def __init__(self, address: str, seats: dict[str, Seat]) -> None:
        self.seats = seats
        super().__init__(address, CommandHandler)

    def perform(self, seat_name: str, command: str, text: str) -> str:
        if not (seat := self.seats.get(seat_name)):
            raise Refusal(f"There is no seat {seat_name}. The seats are {', '.join(self.seats)}.")
        with seat.lock:
            if command in ("call", "done"):
                return seat.call(text) if command == "call" else seat.done(text)
            return seat.start() if command == "start" else seat.tools()


def write_solve_command(path: Path, address: str) -> None:
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", str(CLIENT), address])} "$@"\n')
    path.chmod(0o755)


def serve(
    run: Path, tasks: Sequence[Task], arm_names: Sequence[str], seats_per_arm: int, max_replies: int
) -> None:
    """Returns when every task is done, or on an interrupt."""
    with ExitStack() as resources:
        portal = resources.enter_context(start_blocking_portal())
        seats = {}
        for arm_name in arm_names:
            if arm_name == GloveboxArm.name:
                arm = GloveboxArm(portal, resources.enter_context(start_gateway()))
            else:
                arm = PlaywrightArm(portal)
            for index in range(min(seats_per_arm, len(tasks))):
                name = f"{arm_name}-{index + 1}"
                seats[name] = Seat(name, arm, tasks[index::seats_per_arm], run, max_replies)
                resources.callback(seats[name].close)
        address = resources.enter_context(tempfile.TemporaryDirectory()) + "/socket"
        server = resources.enter_context(CommandServer(address, seats))
        write_solve_command(run / "solve", address)
        print(f"Process {os.getpid()} serves {run / 'solve'} for the seats {' '.join(seats)}", flush=True)
        with suppress(KeyboardInterrupt):
            while not all(seat.is_finished for seat in seats.values()):
                server.handle_request()
