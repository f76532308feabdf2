"""A gateway's sandboxes as the host sees them."""

import functools
import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from .gateway import IMAGE


def docker(*arguments):
    return subprocess.run(["docker", *arguments], check=True, capture_output=True, text=True).stdout.strip()


@functools.cache
def why_no_docker():
    if not shutil.which("docker") or subprocess.run(["docker", "info"], capture_output=True).returncode:
        return "there is no Docker engine"
    return (
        None if docker("images", "-q", IMAGE) else f"the image {IMAGE} is not built; scripts/test builds it"
    )


def processes():
    """Yields the id, parent's id and name of each live process."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{pid}/stat", errors="replace") as stat:
            name, state, parent = re.match(r"\d+ \((.*)\) (\S) (\d+)", stat.read(), re.S).groups()
            if state != "Z":
                yield int(pid), int(parent), name


def descendants(ancestor):
    """Maps id to name for all the live processes under one, parents first."""
    everyone, found = list(processes()), {}
    parents = {ancestor}
    while children := {pid: name for pid, parent, name in everyone if parent in parents}:
        found |= children
        parents = children.keys()
    return found


def any_alive(pids):
    return any(pid in pids for pid, _, _ in processes())


def command_line(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
    except OSError:
        return ""


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}


def sandbox_ids(gateway, session_id):
    """Every sandbox that the session has had, from the gateway's log."""
    return re.findall(rf"sandbox attached session_id={session_id} sandbox_id=(\w+)", gateway.log)


def members_of(gateway):
    return getattr(gateway, "members", [gateway])


def containers(gateway):
    """The names of the gateway's containers, running or not."""
    instance = re.search(r"instance_id=(\w+)", gateway.log)[1]
    return docker(
        "ps", "-a", "--filter", f"label=glovebox.instance={instance}", "--format", "{{.Names}}"
    ).split()


def sandbox_count(gateway):
    if gateway.backend == "docker":
        return len(containers(gateway))
    return sum(parent == gateway.process.pid for _, parent, _ in processes())


class Sandbox:
    """The sandbox that a session has now, unless another is named."""

    def __init__(self, gateway, session_id, sandbox_id=None):
        self.session_id, self.id = session_id, sandbox_id or sandbox_ids(gateway, session_id)[-1]
        self.container = f"glovebox-{self.id}"
        if gateway.backend == "docker":
            self.root = int(docker("inspect", "-f", "{{.State.Pid}}", self.container))
        else:
            parent = next(one for one in members_of(gateway) if self.id in one.log).process.pid
            self.root = next(pid for pid in descendants(parent) if self.id in command_line(pid))
        self.processes = descendants(self.root)
        self.agent = next(pid for pid, name in self.processes.items() if name == "glovebox-agent")
        self.chromium = next(
            (pid for pid, name in self.processes.items() if name.startswith("chromium")), None
        )


class DockerSocket:
    """A relay to the real engine. It can be cut, which to a gateway is Docker going down."""

    def __init__(self, path):
        self.path, self.sockets = path, []
        self.engine = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")

    def come_up(self):
        listener = socket.create_server(str(self.path), family=socket.AF_UNIX)
        self.sockets.append(listener)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def go_down(self):
        self.path.unlink(missing_ok=True)
        while self.sockets:
            with suppress(OSError), self.sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                ends = [listener.accept()[0], socket.socket(socket.AF_UNIX)]
                self.sockets += ends
                ends[1].connect(self.engine)
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    @staticmethod
    def _copy(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def __enter__(self):
        self.come_up()
        return self

    def __exit__(self, *_):
        self.go_down()
