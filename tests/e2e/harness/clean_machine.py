"""A container of bare Debian 12, in which bubblewrap may work."""

import subprocess
from contextlib import contextmanager

from .gateway import ROOT
from .sandboxes import docker

FOR_NAMESPACES = [f"--security-opt={name}=unconfined" for name in ("seccomp", "systempaths", "apparmor")]


class Machine:
    def __init__(self, container):
        self.container = container

    def attempt(self, script, user="root"):
        command = ["docker", "exec", "--user", user, self.container, "bash", "-ec", script]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, script, user="root"):
        result = self.attempt(script, user)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def start(self, script, user):
        docker("exec", "--detach", "--user", user, self.container, "bash", "-ec", script)

    def copy_in(self, path, place):
        docker("cp", str(path), f"{self.container}:{place}")


@contextmanager
def clean_machine():
    base = subprocess.run(
        [ROOT / "scripts/base-image"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()
    # The host's network, for its package mirror. What a test serves must therefore take a free port.
    options = [
        "--detach",
        "--init",
        "--network=host",
        "--env=DEBIAN_FRONTEND=noninteractive",
        *FOR_NAMESPACES,
    ]
    container = docker("run", *options, base, "sleep", "infinity").strip()
    try:
        yield Machine(container)
    finally:
        docker("rm", "--force", container)
