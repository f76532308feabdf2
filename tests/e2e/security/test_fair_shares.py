"""One caller may use all the sandboxes and much of the disk, but not at another's cost."""

import os

import pytest

from harness.gateway import DEMO_URL, named
from harness.waiting import wait_until


def wait_for_position(caller, turn, position):
    def last_told():
        return [one["position"] for one in named(caller.events(turn["session_id"]), "queued")][-1:]

    wait_until(lambda: last_told() == [position], f"it is number {position} in the queue")


@pytest.fixture(params=["keys", "end users"])
def two_callers(request):
    def make(gateway):
        if request.param == "keys":
            return gateway.new_key(), gateway.new_key()
        app = gateway.new_key()
        return app.new_token("ada"), app.new_token("bob")

    return make


def test_another_caller_gets_past_a_batch_that_fills_pool_and_queue(own_gateway, model, two_callers):
    running = [model.stall("Batch.") for _ in range(2)]
    with own_gateway(settings={"sandbox.max": 2, "sandbox.queue": 2}) as gateway:
        batch, other = two_callers(gateway)
        talk = other.run(f"go to {DEMO_URL}", "completed")["session_id"]
        turns = [batch.begin("work") for _ in running]
        assert all(reply.reached_fault.wait(30) for reply in running), "one caller may use them all"
        turns += [batch.begin("work") for _ in range(2)]
        wait_for_position(batch, turns[-1], 2)
        assert batch.refusal("POST", "/run", json={"intent": "work"}).startswith("503 no_capacity")

        turn = other.begin("and now?", session_id=talk)
        wait_for_position(other, turn, 1)
        wait_for_position(batch, turns[-1], 3)
        model.script("Yours.", "Batch.", "Batch.")
        running[0].release.set()
        assert other.finish(turn)["text"] == "Yours."
        running[1].release.set()
        assert [batch.finish(one)["text"] for one in turns] == ["Batch."] * 4


def test_long_turns_give_way_to_a_caller_who_has_none_and_then_go_on(own_gateway, model, two_callers):
    running = [model.stall() for _ in range(2)]
    model.script("Went on.")
    with own_gateway(settings={"sandbox.max": 2, "sandbox.queue_s": 8}) as gateway:
        batch, other = two_callers(gateway)
        turns = []
        for reply in running:
            turns.append(batch.begin("work"))
            assert reply.reached_fault.wait(30)
        other.run(f"go to {DEMO_URL}", "completed")
        assert batch.finish(turns[1])["text"] == "Went on."
        assert [len(named(batch.events(one["session_id"]), "resumed")) for one in turns] == [0, 1]
        assert "glovebox_sandbox_preemptions_total 1" in gateway.http.get("/metrics").text


def test_a_caller_is_held_to_its_storage_until_it_deletes_something(own_gateway):
    def upload(caller, session_id, name):
        return caller.http.put(f"/api/sessions/{session_id}/files/{name}", content=os.urandom(600_000))

    with own_gateway(settings={"tiers.small.storage_mb": 1}) as gateway:
        small, other = gateway.new_key(tier="small"), gateway.new_key(tier="small")
        first, second = small.new_session(), small.new_session()
        upload(small, first, "a").raise_for_status()
        error = upload(small, second, "b").json()["error"]
        assert (error["code"], "storage_mb" in error["message"]) == ("quota_exceeded", True)
        unsized = small.http.put(
            f"/api/sessions/{second}/files/c", content=(bytes(300_000) for _ in range(2))
        )
        assert unsized.json()["error"]["code"] == "quota_exceeded"
        upload(other, other.new_session(), "a").raise_for_status()
        small.http.delete(f"/api/sessions/{first}").raise_for_status()
        upload(small, second, "b").raise_for_status()


def test_history_counts_as_storage(own_gateway, model):
    model.script("Read.")
    with own_gateway(settings={"limits.storage_mb": 0.1}) as gateway:
        caller = gateway.new_key()
        caller.run("Read this. " * 5000, "completed")
        assert caller.refusal("POST", "/run", json={"intent": "more"}).startswith("429 quota_exceeded")
        caller.delete_sessions()
        caller.run(f"go to {DEMO_URL}", "completed")
