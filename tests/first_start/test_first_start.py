"""A newcomer's first commands. It builds everything again, so scripts/test runs it only with --all."""

import re
import shlex
import socket
import subprocess

import pytest

from harness.clean_machine import clean_machine, run_the_sample_on_the_package
from harness.gateway import ROOT
from harness.manual import examples


@pytest.fixture
def git_url():
    """Serves what is committed."""
    with socket.create_server(("127.0.0.1", 0)) as held:
        port = held.getsockname()[1]
    command = [
        "git",
        "daemon",
        "--export-all",
        "--listen=127.0.0.1",
        f"--port={port}",
        f"--base-path={ROOT.parent}",
        ROOT,
    ]
    with subprocess.Popen(command) as daemon:
        yield f"git://127.0.0.1:{port}/{ROOT.name}"
        daemon.terminate()


@pytest.mark.timeout(2400)
@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_an_ordinary_user_with_sudo_clones_starts_and_follows_the_manual(git_url, release):
    with clean_machine(release) as machine:
        machine.run(
            "apt-get update -qq && apt-get install -y -qq --no-install-recommends git sudo && "
            "useradd -m ada && echo 'ada ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ada"
        )
        machine.run(f"cd && git clone --quiet {git_url} glovebox", "ada")
        machine.start(
            "cd ~/glovebox; GLOVEBOX_SERVER_LISTEN=127.0.0.1:0 scripts/start >~/log 2>&1 "
            "|| echo FAILED >>~/log",
            "ada",
        )
        log = machine.run(
            "until grep -qsE 'Ctrl-C stops it|FAILED' ~/log; do sleep 1; done; cat ~/log", "ada"
        )
        assert '"status":"completed"' in log, log[-4000:]
        url, key_command = re.search(r"serving at (\S+)\. .* from: (.*)", log).groups()
        assert "<title>Glovebox" in machine.run(f"curl -fsS {url}/", "ada")
        assert '"owner"' in machine.run(
            f'curl -fsS {url}/api/me -H "Authorization: Bearer $({key_command})"', "ada"
        )
        assert machine.run("cd ~/glovebox && git status --short", "ada") == ""

        names = f"export URL={url} KEY=$({key_command}) PATH=~/glovebox/build/release:$PATH; OWNER_KEY=$KEY"
        for page in ("command-line.md", "access.md", "monitoring.md"):
            for commands in examples(page, "sh"):
                printed = machine.run(f"cd; {names}; {commands}", "ada")
                assert '{"error":{' not in printed, commands + printed
        (batch,) = (block for block in examples("../README.md", "sh") if "batches start" in block)
        machine.run(f"cd ~/glovebox; {names}; {batch}", "ada")
        assert machine.run("cat ~/results.csv", "ada").count('"completed"') == 2
        backup = examples("durability.md", "sh")[0].replace("/backups", "~")
        machine.run(f"cd ~/glovebox; {names}; {backup}", "ada")
        for commands in examples("installing.md", "sh"):
            if "cmake --install" in commands or "build-deb" in commands:
                machine.run(f"cd ~/glovebox; {commands}", "ada")
        machine.run("/usr/bin/glovebox --version && /usr/local/bin/glovebox --version")
        run_the_sample_on_the_package(machine)


@pytest.fixture(scope="module")
def another_system():
    """Has apt, as Ubuntu does, and Ubuntu's /etc/debian_version. Any use of apt fails."""
    with clean_machine() as machine:
        machine.copy_in(ROOT / "scripts", "/tmp/scripts")
        machine.run("echo trixie/sid >/etc/debian_version && ln -s /bin/false /usr/local/bin/apt-get")
        yield machine


@pytest.mark.parametrize(
    ("docker", "cure"),
    [
        (None, "Install Docker Engine or Docker Desktop"),
        ("exit 1", "The Docker engine does not answer"),
        ("echo 'Server: Podman Engine:'", "This docker is Podman"),
        ('[ "$1" = version ]', "Install Docker's Compose plugin"),
    ],
    ids=["no docker", "no engine", "podman", "no compose"],
)
def test_another_system_is_told_at_once_what_to_run(another_system, docker, cure):
    result = start_with(another_system, docker)
    assert result.returncode == 1
    assert cure in result.stdout
    assert result.stdout.endswith("Then run: docker compose up\n")
    assert "Installing" not in result.stdout


def test_another_system_with_compose_uses_it(another_system):
    result = start_with(another_system, '[ "$2" != up ] || { echo "docker $*"; exit 7; }')
    assert result.returncode == 7
    assert result.stdout.endswith("docker compose up --build --detach --wait gateway\n")


def start_with(machine, docker):
    """Runs scripts/start, with these commands standing in for `docker`."""
    program = "/usr/local/bin/docker"
    machine.run(f"rm -f {program}")
    if docker:
        machine.run(f"printf '#!/bin/sh\\n%s\\n' {shlex.quote(docker)} >{program} && chmod +x {program}")
    return machine.attempt("/tmp/scripts/start")
