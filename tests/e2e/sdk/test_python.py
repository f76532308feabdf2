"""The Python client, where the way is not smooth. tour.py has the smooth way."""

import asyncio
import gc
import inspect
import pickle
import signal
import threading
import tracemalloc
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Annotated

import pytest
from pydantic import AfterValidator

from glovebox import AsyncGlovebox, GatewayError, Glovebox, TurnError, events
from harness.gateway import DEMO_URL, OWNER_KEY
from harness.model import Reply, call, click
from harness.waiting import wait_until

ASK = {"question": "Which colour?"}


def seen(stream):
    return [(event.id, events.BY_NAME[event.name]) for event in stream]


def test_the_sync_client_has_each_method_of_the_async_one(client):
    def methods(holder):
        found = {}
        for name in (name for name in dir(holder) if not name.startswith("_")):
            member = getattr(holder, name)
            found[name] = inspect.signature(member).parameters if callable(member) else methods(member)
        return found

    assert methods(client) == methods(AsyncGlovebox(key="unused"))


def test_a_stream_and_its_question_outlast_two_kills(own_gateway, model, site):
    stalled = Reply("Nearly there", fault="stall")
    asking = call("ask_user", **ASK)
    model.script(Reply(click("Submit")), stalled, Reply(asking), "Green it is.")
    questions, taken = [], []

    def answer(question):
        questions.append(question.text)
        gateway.restart(signal.SIGKILL)
        return "Green"

    with own_gateway() as gateway, Glovebox(gateway.url, OWNER_KEY) as client:
        gateway.keep_port()
        for event in client.stream("sign up", url=f"{site.url}/form", on_question=answer):
            taken.append(event)
            if isinstance(event, events.Text) and event.delta.startswith("N"):
                gateway.restart(signal.SIGKILL)
        assert [(event.id, type(event)) for event in taken] == seen(gateway.events(taken[0].session_id))
    assert (taken[-1].status, taken[-1].text) == ("completed", "Green it is.")
    assert sum(isinstance(event, events.Resumed) for event in taken) == 2
    assert (questions, len(site.submissions)) == (["Which colour?"], 1)
    assert '"Green"' in model.result_text(asking)


def test_lost_and_cut_answers_repeat_nothing(gateway, relay, model, tmp_path):
    relay.cuts = {"/stream": [0, 250], "/events": [100], "/run_script": [0], "/big": [1 << 30, 70_000]}
    model.script("One answer, in several pieces.")
    with Glovebox(relay.url, OWNER_KEY) as client:
        taken = list(client.stream("speak"))
        session_id = taken[0].session_id
        assert [(event.id, type(event)) for event in taken] == seen(gateway.events(session_id))
        client.sessions.tool(session_id, "run_script", script="open('count', 'a').write('x')")
        assert client.files.read(session_id, "count") == b"x"
        client.files.write(session_id, "big", b"0123456789" * 20_000)
        client.files.download(session_id, "big", tmp_path / "big")
    assert not any(relay.cuts.values())
    assert len(model.requests) == len(gateway.items("/api/sessions")) == 1
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"0123456789" * 20_000]


def test_a_run_and_a_batch_start_once_and_a_session_is_not_made_twice(gateway, relay, tmp_path):
    relay.cuts = {"/runs": [0], "/batches": [0], "/sessions": [0]}
    (tmp_path / "rows.csv").write_text("name\nAda\n")
    parameters = {"type": "object", "properties": {"name": {"type": "string"}}}
    with Glovebox(relay.url, OWNER_KEY) as client:
        client.tasks.put(
            "once", {"parameters": parameters, "steps": [{"intent": "go back", "approval": True}]}
        )
        run, batch = client.runs.start("once"), client.batches.start("once", tmp_path / "rows.csv")
        assert [each.run_id for each in client.runs.list(task="once")] == [run.run_id]
        assert [(each.batch_id, each.counts.total) for each in client.batches.list(task="once")] == [
            (batch.batch_id, 1)
        ]
        with pytest.raises(GatewayError, match="unreachable"):
            client.sessions.create()
        assert len(list(client.sessions.list())) == 1
    assert not any(relay.cuts.values())


def test_the_async_client_takes_either_kind_of_callback(gateway, model):
    model.script(Reply(call("ask_user", **ASK)), Reply(click("Submit")), "[1, 2]")

    async def answer(question):
        return question.text

    async def key():
        return OWNER_KEY

    async def work():
        async with AsyncGlovebox(gateway.url, key) as client:
            done = await client.run(
                "count",
                output=tuple[int, ...],
                url=DEMO_URL,
                confirm="all",
                on_question=answer,
                on_approval=lambda _: False,
            )
            history = [event async for event in client.events(done.session_id, follow=False)]
            return done.output, [event.reason for event in history if hasattr(event, "reason")]

    assert asyncio.run(work()) == ((1, 2), ["answered", "denied"])


def test_a_callback_runs_in_the_callers_thread_and_may_come_too_late(client, model):
    model.script(Reply(call("ask_user", **ASK)), "Red it is.")
    threads = []

    def answer(question):
        threads.append(threading.current_thread())
        client.answer_question(question.question_id, "Red")
        return "Green"

    done = client.run("choose", on_question=answer, idempotency_key="too-late")
    assert client.run("choose", on_question=answer, idempotency_key="too-late") == done
    assert threads == [threading.current_thread()]
    assert '"Red"' in model.last_user_text()


def test_a_callbacks_error_is_the_callers_and_the_turn_goes_on(client, model):
    model.script(Reply(call("ask_user", **ASK)))
    with pytest.raises(ZeroDivisionError):
        client.run("choose", on_question=lambda _: 1 / 0)
    (question,) = client.questions()
    assert client.cancel(question.session_id)


def test_a_runs_callbacks_get_what_its_turn_asks(client, model):
    model.script(Reply(call("ask_user", **ASK)), Reply(click("Submit")), "[1]")
    step = {"intent": "count", "url": DEMO_URL, "interactive": True, "output_schema": {"type": "array"}}
    client.tasks.put("asks", {"steps": [step], "confirm": "all"})
    run_id, approvals = client.runs.start("asks").run_id, []
    run = client.runs.wait(
        run_id,
        output=set[int],
        on_question=lambda _: "Red",
        on_approval=lambda one: not approvals.append(one),
    )
    assert (run.status, run.output) == ("completed", {1})
    assert [approval.session_id for approval in approvals] == [run.session_id]


def test_a_turn_without_the_result_raises(client, model):
    def refuse(_):
        raise ValueError("never good enough")

    model.script(Reply(call("ask_user", **ASK)), "3")
    with pytest.raises(TurnError, match="^needs_answer: The model asks: Which colour") as raised:
        client.run("count", output=int)
    session_id = raised.value.done.session_id
    with pytest.raises(TurnError, match="^invalid_output: (?s:.*)never good enough"):
        client.run("red", session_id=session_id, output=Annotated[int, AfterValidator(refuse)])
    with pytest.raises(TurnError, match="^navigation_failed: ") as raised:
        client.run("look", session_id=session_id, url="http://nowhere.invalid/")
    assert pickle.loads(pickle.dumps(raised.value)).done.status == "failed"


def test_an_error_names_its_cause(gateway, client, site, closed_port, monkeypatch):
    with pytest.raises(GatewayError, match='^invalid_request: "max_steps"') as raised:
        client.run("count", max_steps=0)
    assert (raised.value.status, raised.value.code) == (400, "invalid_request")
    gateway.wait_for_log(raised.value.request_id)
    for url, key, words in [
        (gateway.url, "gbx_wrong", "^unauthenticated: "),
        (site.url, "gbx_unused", "^not_a_gateway: .* 404"),
        (f"http://127.0.0.1:{closed_port}", "gbx_unused", f"^unreachable: .*:{closed_port} does not answer"),
    ]:
        with Glovebox(url, key, give_up_s=1000) as other, pytest.raises(GatewayError, match=words):
            other.run("count")
    with pytest.raises(ValueError, match="is no id or name"):
        client.tasks.delete("..")
    monkeypatch.delenv("GLOVEBOX_KEY", raising=False)
    with pytest.raises(ValueError, match="set GLOVEBOX_KEY"):
        Glovebox(gateway.url)


def test_it_gives_up_on_a_gateway_that_stays_away(gateway, relay, tmp_path):
    session_id = gateway.new_session()
    gateway.http.put(f"/api/sessions/{session_id}/files/note", content=b"the new text").raise_for_status()
    (tmp_path / "note").write_text("the old text")
    relay.cuts = {"/note": [5] * 100}
    with (
        Glovebox(relay.url, OWNER_KEY, give_up_s=0.5) as client,
        pytest.raises(GatewayError, match="^unreachable"),
    ):
        client.files.download(session_id, "note", tmp_path / "note")
    assert len(relay.requests) > 1
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the old text"]


def test_a_large_csv_file_is_not_held_and_its_mistake_is_told(client, tmp_path):
    rows = tmp_path / "rows.csv"
    parameters = {"type": "object", "properties": {"age": {"type": "integer"}}}
    client.tasks.put("ages", {"parameters": parameters, "steps": [{"intent": "go back"}]})
    line = f"1,{'x' * 2000}\n"
    for text, row in (line * 8000 + "old,\n", "8001"), ("old,\n" + line * 8000, "1"):
        rows.write_text("age,note\n" + text)
        tracemalloc.start()
        try:
            with pytest.raises(GatewayError, match=f"(?i)^invalid_request: .*row {row}\\b"):
                client.batches.start("ages", rows)
            assert tracemalloc.get_traced_memory()[1] < rows.stat().st_size / 4
        finally:
            tracemalloc.stop()


def test_closing_ends_what_other_threads_wait_for(gateway, relay):
    client = Glovebox(relay.url, OWNER_KEY)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(list, client.events(gateway.new_session()))
        wait_until(lambda: relay.requests, "the stream is open")
        client.close()
        with pytest.raises(CancelledError):
            waiting.result(30)
    with pytest.raises(RuntimeError, match="closed"):
        client.sessions.create()


def test_a_client_that_is_dropped_leaves_no_thread(gateway):
    before = set(threading.enumerate())
    client = Glovebox(gateway.url, OWNER_KEY)
    (thread,) = (each for each in set(threading.enumerate()) - before if each.name == "glovebox")
    assert list(client.sessions.list()) == []
    del client

    def has_ended():
        gc.collect()  # again each time, as the thread holds the last call for a moment after it returns
        return not thread.is_alive()

    wait_until(has_ended, "its thread has ended")
