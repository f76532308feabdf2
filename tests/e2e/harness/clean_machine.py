"""A container of bare Debian, in which bubblewrap may work."""

import re
import subprocess
from contextlib import contextmanager

from .gateway import ROOT
from .manual import examples
from .sandboxes import docker
from .waiting import wait_until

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
def clean_machine(release="bookworm"):
    base = subprocess.run(
        [ROOT / "scripts/base-image", release], check=True, stdout=subprocess.PIPE, text=True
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


def run_the_sample_on_the_package(machine):
    """Starts the installed service as its unit would, and follows the manual."""
    unit = machine.run("cat /etc/systemd/system/multi-user.target.wants/glovebox.service")
    user, command = (re.search(rf"^{name}=(.*)", unit, re.M)[1] for name in ("User", "ExecStart"))
    machine.start(f"GLOVEBOX_SERVER_LISTEN=127.0.0.1:0 exec {command} >/tmp/log 2>&1", user)
    url = wait_until(
        lambda: re.search(r"listening on (.*)", machine.attempt("cat /tmp/log").stdout), "it listens", 60
    )[1]

    (first_steps,) = (block for block in examples("installing.md", "sh") if "glovebox login" in block)
    printed = machine.run(first_steps.replace("sudo ", "").replace("http://127.0.0.1:8787", url))
    assert 'Clicked button "Submit"' in printed, printed + machine.run("cat /tmp/log")
