"""SIGTERM lets running turns finish, and leaves the rest to the next gateway."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.gateway import named, take_until
from harness.model import Reply, click
from harness.sandboxes import Sandbox, any_alive, containers
from harness.waiting import wait_until


def begin_draining(gateway):
    gateway.process.send_signal(signal.SIGTERM)
    wait_until(lambda: gateway.http.get("/readyz").status_code == 503, "it is no longer ready")


@pytest.mark.core
def test_the_running_turn_finishes_and_the_queued_one_waits(backend, own_gateway, model):
    reply = model.stall("Nearly done.")
    model.script("The second.")
    with own_gateway(backend, {"server.drain_s": 60}) as gateway:
        with gateway.streaming("think") as events:
            session_id = take_until(events, "text")[0].data["session_id"]
            sandbox, queued = Sandbox(gateway, session_id), gateway.begin("next", session_id=session_id)
            begin_draining(gateway)
            assert gateway.refusal("POST", "/run", json={"intent": "new"}).startswith("503 no_capacity")
            reply.release.set()
            assert list(events)[-1].data["status"] == "completed"
        assert gateway.process.wait(60) == 0
        assert not any_alive(sandbox.processes)
        assert backend != "docker" or containers(gateway) == []
        assert len(model.requests) == 1
        assert gateway.start().finish(queued)["text"] == "The second."


@pytest.mark.core
def test_a_second_signal_leaves_the_turn_to_the_next_gateway_at_no_cost_in_tries(own_gateway, model):
    stall = model.stall()
    model.script("Done.")
    settings = {"server.drain_s": 600, "sandbox.max_resumes": 0}
    with own_gateway(settings=settings) as gateway, ThreadPoolExecutor() as threads:
        waiting = threads.submit(gateway.http.post, "/run", json={"intent": "think"})
        assert stall.reached_fault.wait(30)
        begin_draining(gateway)
        gateway.restart()
        answer = waiting.result()
        assert (answer.status_code, answer.json()["status"]) == (202, "running"), "a 503 would be sent again"
        assert gateway.finish(answer.json())["text"] == "Done."


def test_an_action_under_way_gets_its_result_first(own_gateway, model, site):
    site.accepting.clear()
    model.script(Reply(submit := click("Submit")), "Done.")
    with own_gateway() as gateway:
        turn = gateway.begin("sign up", url=f"{site.url}/form")
        wait_until(lambda: site.submissions, "the form is submitted")
        begin_draining(gateway)
        site.accepting.set()
        assert gateway.process.wait(60) == 0
        assert gateway.start().finish(turn)["status"] == "completed"
        assert len(named(gateway.events(turn["session_id"]), "resumed")) == 1
    assert "Thanks" in model.result_text(submit)
    assert len(site.submissions) == 1
