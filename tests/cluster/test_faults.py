"""What a cluster does to Pods. `own_gateway` checks that none is left behind."""

import json
import signal
import time

import pytest
from deploying import pod_of

from harness.gateway import DEMO_URL, IMAGE, named
from harness.shell import Shell
from harness.waiting import wait_until

pytestmark = pytest.mark.timeout(400)

OPEN_DEMO = {"intent": f"go to {DEMO_URL}"}


def begin_thinking(gateway, model):
    stall = model.stall("Done.")
    turn = gateway.begin("think", url=DEMO_URL)
    assert stall.reached_fault.wait(60)
    return turn, stall


def finish(gateway, turn):
    wait_until(lambda: gateway.finish(turn)["status"] not in ("queued", "running"), "the turn ends", 200)
    return gateway.finish(turn)


def resume_reasons(gateway, turn):
    assert finish(gateway, turn)["text"] == "Done."
    return [event["reason"] for event in named(gateway.events(turn["session_id"]), "resumed")]


def wait_until_ready(gateway, ready=True):
    wait_until(lambda: gateway.http.get("/readyz").is_success == ready, f"ready is {ready}", 90)


def test_a_pod_that_no_node_takes_waits_for_one(own_gateway, outside, cluster):
    with own_gateway({"kubernetes.node_selector": ["pool=browsers"]}) as gateway:
        refusal = gateway.refusal("POST", "/stream", json=OPEN_DEMO)
        assert refusal.startswith("503 no_capacity")
        assert "0/2 nodes are available" in refusal
        cluster.kubectl("label", "node", "node-2", "pool=browsers")
        wait_until_ready(gateway)
        session_id = gateway.run(**OPEN_DEMO, expect="completed")["session_id"]
        assert outside.sandboxes()[pod_of(gateway, session_id)]["spec"]["nodeName"] == "node-2"
    cluster.kubectl("label", "node", "node-2", "pool-")


def test_a_missing_image_is_named_and_works_once_it_is_there(own_gateway, cluster):
    # In the cluster's own network, nothing listens there.
    image = "localhost:9/glovebox-sandbox:late"
    with own_gateway({"sandbox.image": image}) as gateway:
        response = gateway.http.post("/run", json=OPEN_DEMO)
        error = response.json()["error"]
        assert (response.status_code, error["code"]) == (503, "sandbox_unavailable")
        assert image in error["message"]
        assert "[sandbox] image" in error["message"]
        assert int(response.headers["Retry-After"]) > 0
        cluster.tag_image(IMAGE, image)
        wait_until_ready(gateway)
        gateway.run(**OPEN_DEMO, expect="completed")
    cluster.remove_image(image)


def test_at_the_quota_an_idle_session_makes_room_and_then_callers_get_its_reason(own_gateway, outside, model):
    with outside.quota_of(2), own_gateway() as gateway:
        sessions = []
        for _ in range(3):
            sessions.append(gateway.run(**OPEN_DEMO, expect="completed")["session_id"])
        assert [gateway.session(one)["has_sandbox"] for one in sessions] == [False, True, True]

        wait_until_ready(gateway, False)
        stalls = [model.stall() for _ in range(2)]
        turns = [gateway.begin("think", session_id=one) for one in sessions[1:]]
        for fields in ({}, {"session_id": sessions[0]}):
            refusal = gateway.refusal("POST", "/run", json=OPEN_DEMO | fields)
            assert refusal.startswith("503 no_capacity")
            assert "exceeded quota: test" in refusal
        for stall in stalls:
            stall.release.set()
        assert [gateway.finish(turn)["status"] for turn in turns] == ["completed"] * 2


def test_at_the_quota_a_spare_and_then_an_idle_session_make_room_for_a_shell(own_gateway, outside):
    with outside.quota_of(3), own_gateway() as gateway:
        first, second = Shell(gateway), Shell(gateway)
        for shell in (first, second):
            gateway.run(**OPEN_DEMO, session_id=shell.session_id, expect="completed")
        warm = 'glovebox_sandboxes{kind="browser",state="warm"} 1'
        wait_until(lambda: warm in gateway.http.get("/metrics").text, "a spare fills the quota")
        assert first.output("echo one") == "one\n"
        assert gateway.session(second.session_id)["has_sandbox"]
        assert second.output("echo two") == "two\n"
        assert not gateway.session(first.session_id)["has_sandbox"]


def test_a_turn_that_first_meets_a_fault_waits_within_its_limit(own_gateway, outside):
    with own_gateway({"sandbox.warm": 0, "sandbox.queue_s": 20}) as gateway:
        with outside.quota_of(0):
            turn = gateway.begin(**OPEN_DEMO)
            gateway.wait_for_log("exceeded quota")
        assert gateway.finish(turn)["status"] == "completed"
        gateway.delete_sessions()
        with outside.quota_of(0):
            error = gateway.run(**OPEN_DEMO, expect="failed")["error"]
        assert error["code"] == "no_capacity"
        assert error["message"].startswith("After 20 s")
        assert "exceeded quota" in error["message"]


def test_an_eviction(own_gateway, outside, cluster, model):
    with own_gateway() as gateway:
        turn, _ = begin_thinking(gateway, model)
        model.script("Done.")
        pod = pod_of(gateway, turn["session_id"])
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        cluster.api.post(
            f"/api/v1/namespaces/{outside.name}/pods/{pod}/eviction", json=eviction
        ).raise_for_status()
        (reason,) = resume_reasons(gateway, turn)
        assert reason.startswith('The sandbox was evicted ("EvictionByEvictionAPI')


def test_an_out_of_memory_kill(own_gateway, outside, model):
    with own_gateway({"sandbox.memory_mb": 400}) as gateway:
        turn, _ = begin_thinking(gateway, model)
        model.script("Done.")
        # No kill frees what these folders hold, so the kernel goes on until it has ended the agent.
        filling = "cat /dev/zero >/tmp/a; while :; do cat /dev/zero >>/dev/shm/a; done"
        outside.kubectl(
            "exec", pod_of(gateway, turn["session_id"]), "--", "sh", "-c", f"({filling}) >&- 2>&- &"
        )
        (reason,) = resume_reasons(gateway, turn)
        assert "memory_mb" in reason


def test_a_command_that_takes_too_much_memory(own_gateway):
    with own_gateway({"sandbox.memory_mb": 400, "sandbox.warm": 0}) as gateway:
        shell = Shell(gateway)
        shell.output("echo kept >file")
        assert "memory" in json.dumps(shell.result("python3 -c 'bytearray(b\"a\" * 10**9)'"))
        assert shell.output("cat file") == "kept\n"


def test_a_pods_deadline(own_gateway, model):
    with own_gateway({"kubernetes.deadline_s": 15, "sandbox.warm": 0}) as gateway:
        turn, _ = begin_thinking(gateway, model)
        model.script("Done.")
        (reason,) = resume_reasons(gateway, turn)
        assert "deadline_s" in reason


def test_a_lost_node(own_gateway, outside, cluster, model):
    with own_gateway({"sandbox.warm": 0}) as gateway:
        turn, _ = begin_thinking(gateway, model)
        model.script("Done.")
        lost = pod_of(gateway, turn["session_id"])
        node = outside.sandboxes()[lost]["spec"]["nodeName"]
        with cluster.node_cut_off(node):
            assert resume_reasons(gateway, turn) == ["The sandbox stopped answering."]
            wait_until(lambda: len(outside.sandboxes()) == 1, "the lost node's Pods are deleted")
            assert outside.sandboxes()[pod_of(gateway, turn["session_id"])]["spec"]["nodeName"] != node


def test_an_api_server_that_is_away_for_a_minute(own_gateway, outside, cluster, model):
    # The scheduler and the kubelets back off too, so the cluster places no Pod for up to a minute more.
    with own_gateway({"sandbox.warm": 0, "sandbox.queue_s": 200}) as gateway:
        idle, leaving = (gateway.run(**OPEN_DEMO, expect="completed")["session_id"] for _ in range(2))
        running, stall = begin_thinking(gateway, model)
        with cluster.api_server_away():
            back_at = time.monotonic() + 60
            stall.release.set()
            assert resume_reasons(gateway, running) == []
            waiting = gateway.begin(**OPEN_DEMO)
            wait_until_ready(gateway, False)
            refusal = gateway.refusal("POST", "/run", json=OPEN_DEMO)
            assert refusal.startswith("503 sandbox_unavailable")
            assert "API server does not answer" in refusal
            gateway.suspend(leaving)
            while time.monotonic() < back_at:
                gateway.tool_text(idle, "browser_wait", text="Name")
        assert finish(gateway, waiting)["status"] == "completed"
        wait_until(
            lambda: pod_of(gateway, leaving) not in outside.sandboxes(), "its Pod is deleted after all"
        )

        # The watch is back too, as only that knows why a Pod went.
        turn, _ = begin_thinking(gateway, model)
        model.script("Done.")
        outside.kubectl("delete", "pod", pod_of(gateway, turn["session_id"]), "--wait=false")
        assert resume_reasons(gateway, turn) == ["The sandbox was deleted from the cluster."]


def test_a_gateway_that_was_killed_sweeps_its_own_pods_and_goes_on(own_gateway, outside, model):
    with own_gateway() as gateway:
        turn, _ = begin_thinking(gateway, model)
        model.script("Done.")
        gateway.stop(signal.SIGKILL)
        left = outside.sandboxes()
        others = left[pod_of(gateway, turn["session_id"])]
        labels = others["metadata"]["labels"] | {"glovebox.instance": "another"}
        with outside.having("v1", "Pod", metadata={"name": "test", "labels": labels}, spec=others["spec"]):
            gateway.start()
            assert len(resume_reasons(gateway, turn)) == 1
            assert "test" in outside.sandboxes()
            assert not left.keys() & outside.sandboxes().keys()
