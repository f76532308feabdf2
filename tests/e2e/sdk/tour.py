"""A user's program that takes each route of the Python client. It is type-checked as one, too."""

from datetime import date
from pathlib import Path
from typing import assert_type

from pydantic import BaseModel

from glovebox import Approval, GatewayError, Glovebox, Question, events

DEMO_URL = "http://demo.glovebox.internal/"
asked: list[str] = []


class Day(BaseModel, strict=True):
    on: date


class Choice(BaseModel):
    colour: str
    days: list[Day]


def approve(approval: Approval) -> bool:
    asked.append(approval.summary)
    return True


def answer(question: Question) -> str:
    asked.append(question.text)
    return question.choices[-1]


def use_files(client: Glovebox, session_id: str) -> None:
    path, content = "in/å 100%?#.bin", bytes(range(256)) * 2000
    Path("sent.bin").write_bytes(content)
    assert client.files.write(session_id, path, Path("sent.bin")).size == len(content)
    client.files.write(session_id, "note.txt", "blåbær")
    assert client.files.read(session_id, "note.txt").decode() == "blåbær"
    assert {file.path for file in client.files.list(session_id)} == {path, "note.txt"}
    client.files.download(session_id, path, "received.bin")
    assert Path("received.bin").read_bytes() == content


def use_a_session(client: Glovebox) -> None:
    session_id = client.sessions.create(locale="nb-NO").session_id
    assert session_id in [session.session_id for session in client.sessions.list()]
    use_files(client, session_id)
    assert "Submit" in client.sessions.tool(session_id, "browser_navigate", url=DEMO_URL).text
    assert f"/{session_id}/cdp?token=" in client.sessions.devtools_url(session_id)

    done = client.run(
        "choose", session_id=session_id, confirm="all", output=Choice, on_approval=approve, on_question=answer
    )
    assert assert_type(done.output, Choice) == Choice(colour="Green", days=[Day(on=date(2031, 11, 20))])
    assert asked[0] == "Which colour?"
    assert "Submit" in asked[1]
    history = list(client.events(session_id, follow=False))
    assert [event.id for event in history] == list(range(1, done.id + 1))
    assert [event.approved for event in history if isinstance(event, events.ApprovalResolved)] == [True]
    assert list(client.questions()) == []
    assert not client.cancel(session_id, done.turn_id)
    assert not client.sessions.suspend(session_id).has_sandbox
    client.sessions.delete(session_id)
    try:
        client.sessions.get(session_id)
    except GatewayError as problem:
        asked.append(problem.code)
    assert asked[2:] == ["not_found"]


def use_runs(client: Glovebox) -> None:
    run = client.runs.wait(client.runs.start("tour", {"name": "Ada"}).run_id, on_approval=approve)
    assert (run.status, run.input) == ("completed", {"name": "Ada"})
    assert asked[-1].startswith("Sign up")
    unwanted = client.runs.start("tour", {"name": "Bob"})
    client.runs.cancel(unwanted.run_id)
    assert client.runs.wait(unwanted.run_id).status == client.runs.get(unwanted.run_id).status == "cancelled"
    for listed in list(client.runs.list(task="tour")):
        client.runs.delete(listed.run_id)
    assert list(client.runs.list(task="tour")) == []


def use_batches(client: Glovebox) -> None:
    Path("rows.csv").write_text("Name,Age\nAda,36\nBjørn,41\n", encoding="utf-8")
    batch = client.batches.start("tour", "rows.csv", concurrency=1, max_cost_usd=1)
    assert batch.ignored_columns == ["Age"]
    assert client.batches.wait(batch.batch_id).counts.completed == 2
    rows = client.batches.results(batch.batch_id, status="completed")
    assert [row.input for row in rows] == [{"name": "Ada"}, {"name": "Bjørn"}]
    client.batches.download(batch.batch_id, "results.csv")
    assert "Bjørn" in Path("results.csv").read_text(encoding="utf-8").splitlines()[2]
    assert client.batches.retry(batch.batch_id, statuses=["cancelled"], concurrency=2).retried == 0

    unwanted = client.batches.start("tour", ({"name": str(number)} for number in range(250)))
    assert client.batches.cancel(unwanted.batch_id).status == "cancelled"
    assert client.batches.get(unwanted.batch_id).counts.total == 250
    assert [row.row for row in client.batches.results(unwanted.batch_id)] == list(range(1, 251))
    for listed in list(client.batches.list(task="tour")):
        client.batches.delete(listed.batch_id)
    assert list(client.batches.list(task="tour")) == []


def use_tasks(client: Glovebox) -> None:
    first = client.tasks.put(
        "tour",
        {
            "parameters": {"type": "object", "properties": {"name": {"type": "string"}}},
            "steps": [{"intent": "fill Name with ${name}", "url": DEMO_URL, "approval": "Sign up ${name}?"}],
            "rows_per_session": 10,
        },
    )
    use_runs(client)
    task = client.tasks.get("tour", version=first["version"])
    del task["steps"][0]["approval"]
    assert client.tasks.put("tour", task)["version"] == first["version"] + 1
    use_batches(client)
    client.tasks.delete("tour")
    assert "tour" not in [task["name"] for task in client.tasks.list()]


with Glovebox() as glovebox:
    use_a_session(glovebox)
    use_tasks(glovebox)
    print(glovebox.request("GET", "/api/me")["name"])
