"""Turns in a session: their order, cancelling, waiting, repeating, and reading their events again."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.gateway import DEMO_URL, named, read_events, take_until
from harness.model import Reply, call, click
from harness.sandboxes import sandbox_ids


@pytest.mark.core
def test_intents_at_once_get_one_sandbox_and_run_in_order(backend, gateway):
    session_id = gateway.new_session()
    turns = [
        gateway.begin(f'go to {DEMO_URL} and fill Name with "{n}"', session_id=session_id) for n in range(3)
    ]
    with ThreadPoolExecutor(5) as pool:
        list(
            pool.map(
                lambda n: gateway.run(f'fill Name with "{n}"', "completed", session_id=session_id), range(5)
            )
        )

    edges = [(e.name, e.data["turn_id"]) for e in gateway.events(session_id) if e.name in ("start", "done")]
    order = [turn_id for _, turn_id in edges[::2]]
    assert edges == [(name, turn_id) for turn_id in order for name in ("start", "done")]
    assert order[:3] == [turn["turn_id"] for turn in turns]
    assert len(order) == 8
    assert len(sandbox_ids(gateway, session_id)) == 1


@pytest.mark.core
def test_last_event_id_gives_every_later_event_once(gateway, model):
    stalled = model.stall("word " * 600)
    with gateway.streaming("talk") as events:
        seen = take_until(events, "text")
    session_id = seen[0].data["session_id"]

    resume = {"Last-Event-ID": str(seen[-1].id)}
    with gateway.http.stream("GET", f"/api/sessions/{session_id}/events", headers=resume) as response:
        stalled.release.set()
        seen += take_until(read_events(response), "done")
    assert seen[-1].data["status"] == "completed"
    assert seen == gateway.events(session_id)
    assert "".join(text["delta"] for text in named(seen, "text")) == "word " * 600
    assert gateway.events(session_id, after=seen[-2].id) == seen[-1:]
    assert gateway.events(session_id, after=seen[-1].id + 5) == []


def test_wait_s_answers_202_and_the_turn_route_gives_the_end(gateway, model):
    stalled = model.stall("Late.")
    response = gateway.http.post("/run", json={"intent": "think", "wait_s": 0.05})
    assert (response.status_code, response.json()["status"]) == (202, "running")
    assert gateway.http.get(response.headers["Location"]).json() == response.json()
    assert gateway.session(response.json()["session_id"])["status"] == "running"
    stalled.release.set()
    assert gateway.finish(response.json())["text"] == "Late."


@pytest.mark.core
def test_cancel_during_a_model_call(gateway, model):
    stalled = model.stall(click("Submit"))
    turn = gateway.begin("think", url=DEMO_URL)
    assert stalled.reached_fault.wait(30)
    cancel = f"/api/sessions/{turn['session_id']}/cancel"
    assert gateway.http.post(cancel).json()["cancelled"]
    assert gateway.finish(turn)["status"] == "cancelled"
    assert stalled.abandoned.wait(30)
    assert named(gateway.events(turn["session_id"]), "tool_call") == []
    assert not gateway.http.post(cancel).json()["cancelled"]
    model.script("Here.")
    gateway.run("still there?", "completed", session_id=turn["session_id"])


@pytest.mark.core
@pytest.mark.parametrize("new_sandbox", [False, True])
def test_a_cancelled_turn_leaves_no_call_unanswered(gateway, model, site, new_sandbox):
    waiting, submit = call("browser_wait", text="never", timeout_s=60), click("Submit")
    model.script(Reply(waiting, submit), "Here.")
    with gateway.streaming("wait, then submit", url=f"{site.url}/form") as events:
        session_id = take_until(events, "tool_call")[0].data["session_id"]
        gateway.http.post(f"/api/sessions/{session_id}/cancel")
        assert [event.name for event in events] == ["tool_result", "done"]
    if new_sandbox:
        gateway.suspend(session_id)
    gateway.run("still there?", "completed", session_id=session_id)
    assert model.tool_results().keys() == {waiting["id"], submit["id"]}
    assert site.submissions == []


@pytest.mark.core
def test_interrupt_cancels_the_running_turn_first(gateway, model):
    stalled = model.stall()
    first = gateway.begin("think")
    assert stalled.reached_fault.wait(30)
    model.script("At once.")
    assert gateway.run("stop that", session_id=first["session_id"], interrupt=True)["text"] == "At once."
    assert gateway.finish(first)["status"] == "cancelled"


def test_a_queued_turn_can_be_cancelled_alone(gateway, model):
    stalled = model.stall()
    first = gateway.begin("think")
    second = gateway.begin("then this", session_id=first["session_id"])
    gateway.http.post(f"/api/sessions/{first['session_id']}/cancel", json={"turn_id": second["turn_id"]})
    stalled.release.set()
    assert [gateway.finish(turn)["status"] for turn in (first, second)] == ["completed", "cancelled"]


def test_an_idempotency_key_joins_the_same_turn(gateway, site):
    body, headers = {"intent": "click Submit", "url": f"{site.url}/form"}, {"Idempotency-Key": site.url}
    with ThreadPoolExecutor(6) as pool:
        answers = list(
            pool.map(lambda _: gateway.http.post("/run", json=body, headers=headers).json(), range(6))
        )
    assert answers == [answers[0]] * 6
    assert gateway.stream(headers=headers, **body) == gateway.events(answers[0]["session_id"])
    assert len(site.submissions) == 1

    other = gateway.http.post("/run", json=body | {"voice": True}, headers=headers)
    assert (other.status_code, other.json()["error"]["code"]) == (409, "conflict")


def test_a_fixed_field_cannot_change_and_a_kept_one_holds(gateway, model):
    session_id = gateway.new_session(instructions="Be brief.", model="claude-opus-5-6")
    changed = gateway.http.post(
        "/run", json={"intent": "hi", "session_id": session_id, "instructions": "Ramble."}
    )
    assert changed.status_code == 409
    model.script("One.", "Two.", "Three.")
    for fields in ({}, {"model": "claude-haiku-5-5"}, {"instructions": "Be brief."}):
        gateway.run("hi", "completed", session_id=session_id, **fields)
    assert [request["model"] for request in model.requests] == ["claude-opus-5-6", *["claude-haiku-5-5"] * 2]


def test_sessions_are_listed_in_pages_newest_first(gateway):
    made = [gateway.new_session() for _ in range(5)]
    listed, cursor = [], None
    for _ in range(3):
        page = gateway.http.get("/api/sessions", params={"limit": 2, "cursor": cursor}).json()
        listed += [session["session_id"] for session in page["items"]]
        cursor = page["next_cursor"]
    assert (listed, cursor) == (made[::-1], None)


@pytest.mark.core
def test_deleting_a_session_ends_its_turn_and_erases_its_bytes(gateway, model):
    stalled = model.stall()
    with gateway.streaming("remember the word xylophone-7731") as events:
        session_id = next(events).data["session_id"]
        assert stalled.reached_fault.wait(30)
        gateway.http.put(
            f"/api/sessions/{session_id}/files/a.txt", content="xylophone-7731"
        ).raise_for_status()
        assert gateway.files_holding("xylophone-7731")
        assert gateway.http.delete(f"/api/sessions/{session_id}").status_code == 204
        assert list(events)[-1].data["status"] == "cancelled"
    assert gateway.http.get(f"/api/sessions/{session_id}").status_code == 404
    assert gateway.files_holding("xylophone-7731") == []
