"""A gateway's sandboxes as the host sees them."""

import functools
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from .gateway import IMAGE


def docker(*arguments):
    return subprocess.run(["docker", *arguments], check=True, capture_output=True, text=True).stdout.strip()


@functools.cache
def why_no_docker():
    if not shutil.which("docker") or subprocess.run(["docker", "info"], capture_output=True).returncode:
        return "there is no Docker engine"
    return None if docker("images", "-q", IMAGE) else f"the image {IMAGE} is not built; scripts/test builds it"


def processes():
    """Yields the id, parent's id and name of each live process."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, name, state, parent = re.match(r"(\d+) \((.*)\) (\S) (\d+)", stat.read_text(), re.S).groups()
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


def sandbox_ids(gateway, session_id):
    """Every sandbox that the session has had, from the gateway's log."""
    return re.findall(rf"sandbox attached session_id={session_id} sandbox_id=(\w+)", gateway.log)


def containers(gateway):
    """The names of the gateway's containers, running or not."""
    instance = re.search(r"instance_id=(\w+)", gateway.log)[1]
    return docker("ps", "-a", "--filter", f"label=glovebox.instance={instance}", "--format", "{{.Names}}").split()


def sandbox_count(gateway):
    if gateway.backend == "docker":
        return len(containers(gateway))
    return sum(parent == gateway.process.pid for _, parent, _ in processes())


class Sandbox:
    """The sandbox that a session has now."""

    def __init__(self, gateway, session_id):
        self.id = sandbox_ids(gateway, session_id)[-1]
        self.container = f"glovebox-{self.id}"
        if gateway.backend == "docker":
            self.root = int(docker("inspect", "-f", "{{.State.Pid}}", self.container))
        else:
            self.root = next(pid for pid in descendants(gateway.process.pid) if self.id in command_line(pid))
        self.processes = descendants(self.root)
        self.agent = next(pid for pid, name in self.processes.items() if name == "glovebox-agent")
        self.chromium = next(pid for pid, name in self.processes.items() if name.startswith("chromium"))
