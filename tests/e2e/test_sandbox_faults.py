"""Sandboxes die, Docker goes away, and there are only so many."""

import os
import signal

import pytest

from harness.gateway import DEMO_URL, IMAGE, named
from harness.model import Reply, click
from harness.sandboxes import DockerSocket, Sandbox, any_alive, containers, docker, sandbox_count
from harness.waiting import wait_until

FAULTS = {
    "chromium": lambda sandbox: os.kill(sandbox.chromium, signal.SIGKILL),
    "agent": lambda sandbox: os.kill(sandbox.agent, signal.SIGKILL),
    "kill": lambda sandbox: docker("kill", sandbox.container),
    "remove": lambda sandbox: docker("rm", "-f", sandbox.container),
}


@pytest.mark.core
@pytest.mark.parametrize(
    ("backend", "fault"),
    [("bubblewrap", "chromium"), ("bubblewrap", "agent"), *[("docker", fault) for fault in FAULTS]],
    indirect=["backend"],
)
def test_a_sandbox_that_dies_in_an_action(backend, gateway, model, site, fault):
    if backend == "docker" and fault in ("chromium", "agent") and os.geteuid() != 0:
        pytest.skip("only root can signal a container's processes")
    submit = click("Submit")
    model.script(Reply(submit), "I will check.")
    site.accepting.clear()
    turn = gateway.begin("sign up", url=f"{site.url}/form")
    wait_until(lambda: site.submissions, "the form is submitted")
    sandbox = Sandbox(gateway, turn["session_id"])
    FAULTS[fault](sandbox)

    assert gateway.finish(turn)["text"] == "I will check."
    assert len(named(gateway.events(turn["session_id"]), "done")) == 1
    assert "outcome is unknown" in model.tool_results()[submit["id"]]["content"][0]["text"]
    assert len(site.submissions) == 1
    wait_until(lambda: not any_alive(sandbox.processes), "the old sandbox is gone")
    wait_until(lambda: backend != "docker" or sandbox.container not in containers(gateway), "it is removed")


def test_a_sandbox_that_dies_between_turns_is_replaced(backend, gateway):
    session_id = gateway.run(f"go to {DEMO_URL}")["session_id"]
    sandbox = Sandbox(gateway, session_id)
    FAULTS["remove" if backend == "docker" else "agent"](sandbox)
    gateway.run('fill Name with "Ada"', "completed", session_id=session_id)


def test_docker_goes_down_and_comes_back(needs_docker, own_gateway, tmp_path):
    with DockerSocket(tmp_path / "docker.sock") as engine:
        with own_gateway("docker", {"sandbox.docker_socket": str(engine.path), "sandbox.warm": 0}) as gateway:
            engine.go_down()
            done = gateway.run(f"go to {DEMO_URL}", "failed")
            assert done["error"]["code"] == "sandbox_unavailable"
            assert "Docker does not answer" in done["error"]["message"]
            assert gateway.http.get("/readyz").status_code == 503
            assert gateway.http.get("/healthz").status_code == 200

            engine.come_up()
            gateway.run(f"go to {DEMO_URL}", "completed", session_id=done["session_id"])
            assert gateway.http.get("/readyz").status_code == 200
        assert containers(gateway) == []


def test_a_running_turn_waits_for_docker_to_come_back(needs_docker, own_gateway, model, tmp_path):
    stall = model.stall()
    model.script("Done.")
    with DockerSocket(tmp_path / "docker.sock") as engine:
        with own_gateway("docker", {"sandbox.docker_socket": str(engine.path), "sandbox.warm": 0}) as gateway:
            turn = gateway.begin("think")
            assert stall.reached_fault.wait(30)
            sandbox = Sandbox(gateway, turn["session_id"])
            engine.go_down()
            FAULTS["kill"](sandbox)
            gateway.wait_for_log("Docker does not answer")
            engine.come_up()
            assert gateway.finish(turn)["status"] == "completed"
        assert containers(gateway) == []


def test_a_missing_image_is_named_and_works_once_it_is_there(needs_docker, own_gateway):
    image = f"glovebox-sandbox:late-{os.getpid()}"
    with own_gateway("docker", {"sandbox.image": image, "sandbox.warm": 1}) as gateway:
        done = gateway.run(f"go to {DEMO_URL}", "failed")
        assert image in done["error"]["message"]
        assert "scripts/build-images" in done["error"]["message"]
        docker("tag", IMAGE, image)
        try:
            gateway.run(f"go to {DEMO_URL}", "completed", session_id=done["session_id"])
        finally:
            docker("rmi", image)


def test_auto_takes_bubblewrap_where_there_is_no_docker(own_gateway, tmp_path):
    with own_gateway(
        "auto", {"sandbox.docker_socket": str(tmp_path / "none.sock"), "sandbox.warm": 1}
    ) as gateway:
        gateway.run(f"go to {DEMO_URL}", "completed")
        assert "sandboxes run on bubblewrap" in gateway.log


def test_the_pool_is_kept_warm(backend, own_gateway):
    with own_gateway(backend, {"sandbox.warm": 2}) as gateway:
        wait_until(lambda: sandbox_count(gateway) == 2, "two are warm")
        gateway.run(f"go to {DEMO_URL}", "completed")
        wait_until(lambda: sandbox_count(gateway) == 3, "the pool is full again")


def test_when_full_the_longest_idle_goes_then_turns_queue_then_503(own_gateway, model):
    with own_gateway(settings={"sandbox.max": 2, "sandbox.queue": 1, "sandbox.warm": 1}) as gateway:
        sessions = [gateway.run(f"go to {DEMO_URL}", "completed")["session_id"] for _ in range(3)]
        assert [gateway.session(one)["has_sandbox"] for one in sessions] == [False, True, True]

        stalls = [model.stall() for _ in range(3)]
        turns = [gateway.begin("think", session_id=one) for one in reversed(sessions)]
        refused = gateway.http.post("/run", json={"intent": "think"})
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "no_capacity")
        assert int(refused.headers["Retry-After"]) > 0
        for stall in stalls:
            stall.release.set()
        assert [gateway.finish(turn)["status"] for turn in turns] == ["completed"] * 3
