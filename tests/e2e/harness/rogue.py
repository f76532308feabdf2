"""A stand-in for a sandbox that was taken over. The real one idles, and the test speaks at its door."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
from websockets.sync.client import unix_connect

from .sandboxes import command_line, descendants
from .waiting import wait_until

PROTOCOL = 7


def build_idle_agent(folder):
    program = Path(folder) / "idle-agent"
    source = "#include <unistd.h>\nint main() { for (;;) pause(); }"
    subprocess.run(["g++", "-x", "c++", "-", "-o", program], input=source, text=True, check=True)
    return program


def unclaimed_door(gateway):
    """The folder of a sandbox's door at which nobody has spoken yet."""

    def find():
        commands = map(command_line, descendants(gateway.process.pid) if gateway.process else [])
        folders = [Path(found[1]) for line in commands if (found := re.search(r"(\S+) /door ", line))]
        return next((folder for folder in folders if (folder / "token").exists()), None)

    return wait_until(find, "a sandbox starts")


class Rogue:
    """Takes over the next sandbox of a gateway whose agent is the idle one."""

    def __init__(self, gateway):
        folder = unclaimed_door(gateway)
        self.token = (folder / "token").read_text()
        self.socket = str(folder / "door.sock")
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.control = unix_connect(
            self.socket, "ws://door/control", additional_headers=self.headers, legacy=True
        )
        transport = httpx.HTTPTransport(uds=self.socket)
        self.http = httpx.Client(
            transport=transport, base_url="http://door", headers=self.headers, timeout=60
        )
        self.send(type="ready", protocol=PROTOCOL)

    def send(self, **message):
        self.control.send(json.dumps(message))

    def receive(self, kind):
        while (message := json.loads(self.control.recv(30)))["type"] != kind:
            pass
        return message

    def begin_turn(self):
        order = self.receive("turn")
        self.send(type="journal", entry={"kind": "intent"})
        return order

    def ask_model(self, **changes):
        request = {"model": "claude-sonnet-5-6", "max_tokens": 1000, "stream": True}
        request |= {"messages": [{"role": "user", "content": "Hi"}], **changes}
        return self.http.post("/v1/messages", json=request, headers={"anthropic-version": "2023-06-01"})


@contextmanager
def taken_over(gateway):
    """Starts the gateway, and gives the rogue that holds its first sandbox."""
    gateway.settings["sandbox.warm"] = 1
    with ThreadPoolExecutor(1) as thread:
        starting = thread.submit(gateway.start)
        rogue = Rogue(gateway)
        starting.result()
    try:
        yield rogue
    finally:
        rogue.control.close()
        gateway.__exit__()
