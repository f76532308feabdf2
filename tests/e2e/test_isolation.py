"""What a sandbox is, seen from the host and from inside."""

import os
import re
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from harness.gateway import BUILD, DEMO_URL, OWNER_KEY, Gateway
from harness.inside import bytes_in_sandbox, run_inside
from harness.sandboxes import Sandbox, command_line, status_of


@pytest.fixture
def sandbox(needs_root, backend, gateway, model):
    model.script("Hello from the model.")
    return Sandbox(gateway, gateway.run("say hello", "completed", url=DEMO_URL)["session_id"])


def test_no_process_has_any_privilege(sandbox):
    for pid in sandbox.processes:
        status = status_of(pid)
        assert status["Uid"].split() == status["Gid"].split() == ["65520"] * 4
        assert status["NoNewPrivs"] == "1"
    agent = status_of(sandbox.agent)
    assert int(agent["CapEff"], 16) == int(agent["CapPrm"], 16) == int(agent["CapBnd"], 16) == 0
    assert agent["Seccomp"] == "2"
    assert agent["NSpid"].split()[-1] != "1", "an init reaps its orphans"
    assert "agent:x:65520:" in Path(f"/proc/{sandbox.agent}/root/etc/passwd").read_text()


def test_chromiums_own_sandbox_is_on(sandbox):
    renderers = [pid for pid in sandbox.processes if "--type=renderer" in command_line(pid)]
    assert renderers
    for pid in renderers:
        assert int(status_of(pid)["Seccomp_filters"]) > int(status_of(sandbox.agent)["Seccomp_filters"])
        assert os.readlink(f"/proc/{pid}/ns/user") != os.readlink(f"/proc/{sandbox.agent}/ns/user")


def test_memory_cpu_and_processes_are_limited(sandbox):
    limits = {}
    for line in Path(f"/proc/{sandbox.agent}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        for name in ("memory.limit_in_bytes", "memory.max", "pids.max", "cpu.cfs_quota_us", "cpu.max"):
            if (file := Path(f"/sys/fs/cgroup/{controllers}{path}/{name}")).exists():
                limits[name.split(".")[0]] = int(file.read_text().split()[0])
    assert (limits["memory"], limits["pids"]) == (1024 * 2**20, 512)
    assert 0 < limits["cpu"] <= 200_000


def test_no_key_is_anywhere_in_it(sandbox, model):
    assert bytes_in_sandbox(sandbox, b"Hello from the model."), "the search finds what is there"
    assert bytes_in_sandbox(sandbox, model.key.encode(), OWNER_KEY.encode()) == []


def test_it_sees_none_of_the_hosts_files_and_writes_only_scratch(sandbox, gateway):
    def look():
        folders = ("/", "/usr/bin", "/usr/lib", "/etc", "/door", "/dev", "/tmp")
        private = (gateway.data_dir, gateway.secrets_dir, BUILD, "/var/run/docker.sock", "/door/token")
        return [f for f in folders if os.access(f, os.W_OK)], [str(p) for p in private if os.path.exists(p)]

    assert run_inside(sandbox, look) == [["/tmp"], []]


def test_it_reaches_a_server_only_through_its_door(sandbox, gateway, site, other_site):
    def reach():
        with socket.socket() as connection:
            is_open = connection.connect_ex(other_site.server_address) == 0
        return is_open, [name for _, name in socket.if_nameindex()]

    assert reach()[0]
    assert run_inside(sandbox, reach) == [False, ["lo"]]
    gateway.run(f"go to {site.url}/form", "completed", session_id=sandbox.session_id)
    assert len(site.visits_to("/form")) == 1


def test_a_gateway_run_by_an_ordinary_user_says_which_limits_it_lacks(needs_root):
    with tempfile.TemporaryDirectory() as folder:
        gateway = Gateway(Path(folder) / "gateway")
        for program in ("glovebox", "glovebox-agent"):
            shutil.copy(BUILD / program, folder)
        gateway.program, gateway.user = Path(folder) / "glovebox", 64999
        for path in (folder, gateway.folder):
            os.chown(path, gateway.user, gateway.user)
        with gateway:
            session_id = gateway.run('fill Name with "Ada"', "completed", url=DEMO_URL)["session_id"]
            assert status_of(Sandbox(gateway, session_id).agent)["Uid"].split() == ["64999"] * 4
            assert re.findall(r"limit could not be applied: (\w+)", gateway.log) == ["memory", "cpu"]
