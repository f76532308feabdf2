"""The Compose files, as an operator runs them."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import httpx
import pytest

from harness.gateway import BUILD, DEMO_URL, ROOT, read_events
from harness.inside import in_network_of
from harness.model import Model, Reply, click, fill
from harness.sandboxes import descendants, docker, status_of
from harness.site import Site
from harness.waiting import wait_until

MODEL_PORT = 8788


@pytest.fixture
def checkout(needs_docker, tmp_path):
    """A copy of what the images are built from, with the programs prebuilt."""
    if subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        pytest.skip("there is no Docker Compose")
    for name in ("cmake", "config", "container", "deploy", "extension", "include", "scripts", "src", "web"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in (
        ".dockerignore",
        "CMakeLists.txt",
        "CMakePresets.json",
        "compose.yaml",
        "compose.replicas.yaml",
        "tsconfig.json",
    ):
        shutil.copy(ROOT / name, tmp_path)
    for folder in ("build/release", "secrets"):
        (tmp_path / folder).mkdir(parents=True)
    for program in ("glovebox", "glovebox-agent", "glovebox-pod-agent"):
        shutil.copy(BUILD / program, tmp_path / "build/release")
    return tmp_path


@pytest.fixture
def compose(request, checkout):
    base = subprocess.run([ROOT / "scripts/base-image"], check=True, stdout=subprocess.PIPE, text=True).stdout
    project = f"glovebox-test-{os.getpid()}"
    environment = {name: os.environ[name] for name in ("PATH", "DOCKER_HOST") if name in os.environ}
    environment |= {"HOME": str(checkout), "DOCKER_CONFIG": os.environ.get("DOCKER_CONFIG", "~/.docker")}
    environment["DOCKER_CONFIG"] = os.path.expanduser(environment["DOCKER_CONFIG"])
    environment |= {
        "BASE_IMAGE": base.strip(),
        "PREBUILT": "yes",
        "IMAGE_TAG": project,
        "PUBLISH": "127.0.0.1:",
    }

    def run(*arguments):
        command = ["docker", "compose", "--project-name", project, *getattr(request, "param", ()), *arguments]
        result = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    yield run
    run("down", "--volumes", "--rmi", "all")


def client_of(compose):
    key = compose("exec", "-T", "gateway", "cat", "/data/owner_key")
    url = f"http://{compose('port', 'gateway', '8787')}"
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=90, trust_env=False)


def start(compose):
    """Returns the gateway's process id, and a model server on its container's own loopback."""
    compose("up", "--detach", "--wait", "gateway")
    pid = int(docker("inspect", "-f", "{{.State.Pid}}", compose("ps", "--quiet", "gateway")))
    return pid, in_network_of(pid, lambda: Model(MODEL_PORT))


@pytest.mark.extended
@pytest.mark.timeout(900)
def test_compose_up_serves_intents_in_sibling_sandboxes(needs_root, checkout, compose):
    # A page's "localhost" is the Docker host, which a container reaches at this end of the bridge.
    with Site(docker("network", "inspect", "bridge", "-f", "{{(index .IPAM.Config 0).Gateway}}")) as site:
        (checkout / "secrets/anthropic_api_key").write_text(Model.key + "\n")
        (checkout / "secrets/anthropic_api_key").chmod(0o600)
        (checkout / "config/glovebox.toml").write_text(
            f'providers.anthropic.url = "http://127.0.0.1:{MODEL_PORT}"\nsandbox.warm = 1\n'
            f'egress.allow = []\negress.allow_private = ["localhost:{site.port}"]\n'
        )
        pid, model = start(compose)
        assert status_of(pid)["Uid"].split() == ["65521"] * 4
        assert int(status_of(pid)["CapEff"], 16) == 0
        assert "glovebox-agent" not in descendants(pid).values()
        compose("cp", "gateway:/usr/share/glovebox/generated/extension", "copied")
        assert (checkout / "copied/adapter/page_script.generated.js").exists()

        model.script(Reply(fill("Name", "Ada"), click("Submit")), "Submitted.")
        body = {
            "intent": "fill the name field with Ada and click submit",
            "url": f"localhost:{site.port}/form",
        }
        with model, client_of(compose) as http, http.stream("POST", "/stream", json=body) as response:
            done = list(read_events(response))[-1].data
        assert done["status"] == "completed", done
        assert [form["name"] for form in site.submissions] == ["Ada"]

    with client_of(compose) as http:
        assert "<title>Glovebox" in http.get("/").text
        (checkout / "secrets/jwt_secret").write_text("a made-up secret that its owner alone can read")
        (checkout / "secrets/jwt_secret").chmod(0o600)
        compose("exec", "-T", "gateway", "gateway-entrypoint", "reload")
        (entry,) = wait_until(lambda: http.get("/api/audit?kind=reloaded").json()["items"], "it has reloaded")
        assert entry["message"].endswith("changed: jwt_secret")

    container = compose("ps", "--quiet", "gateway")
    os.kill(pid, signal.SIGKILL)
    state = "{{.RestartCount}} {{.State.Health.Status}}"
    wait_until(lambda: docker("inspect", "-f", state, container) == "1 healthy", "it is healthy again", 90)

    compose("down")
    _, model = start(compose)
    model.script("It was Ada.")
    with model, client_of(compose) as http:
        again = {"intent": "what name was it?", "session_id": done["session_id"], "url": DEMO_URL}
        assert http.post("/run", json=again).json()["text"] == "It was Ada."
    assert "Submitted." in json.dumps(model.requests[-1])

    manual = (ROOT / "docs/durability.md").read_text()
    commands = re.findall(r"^docker compose (.*)", manual, re.M)
    assert commands.pop() == "up"
    for command in commands:
        compose(*shlex.split(command))
    _, model = start(compose)
    with model, client_of(compose) as http:
        turn = http.get(f"/api/sessions/{done['session_id']}/turns/{done['turn_id']}")
        assert turn.json() == done, "the backup and the restore in the manual work"


@pytest.mark.extended
@pytest.mark.timeout(900)
@pytest.mark.parametrize("compose", [("--file", "compose.replicas.yaml")], indirect=True, ids=["replicas"])
def test_two_replicas_come_up_and_either_can_go(compose):
    compose("up", "--detach", "--wait", "balancer")
    key = compose("exec", "-T", "gateway-1", "cat", "/run/glovebox/owner_key")
    url, headers = f"http://{compose('port', 'balancer', '8787')}", {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=url, headers=headers, timeout=90, trust_env=False) as http:
        done = http.post("/run", json={"intent": 'fill Name with "Ada"', "url": DEMO_URL}).json()
        assert done["status"] == "completed", done
        session = f"/api/sessions/{done['session_id']}"
        http.put(f"{session}/files/a", content=b"shared").raise_for_status()
        for ending, gateway in (("stop", "gateway-1"), ("kill", "gateway-2")):
            compose(ending, gateway)
            assert "Ada" in http.post(f"{session}/tools/browser_snapshot").text
            assert http.get(f"{session}/files/a").content == b"shared"
            compose("up", "--detach", "--wait", "--no-deps", gateway)


def test_both_images_have_the_same_build_stage():
    """Any difference, and the first `docker compose up` compiles everything twice."""
    gateway, sandbox = (
        (ROOT / f"container/{image}.Dockerfile").read_text().split("\nFROM ")[:2]
        for image in ("gateway", "sandbox")
    )
    assert gateway == sandbox
    assert "build-program" in gateway[1]
