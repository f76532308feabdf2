"""What a model keeps in a long job: notes, a summary, the date, its files, and a way out of circles."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from harness.gateway import ENGINES
from harness.model import Failure, Reply, call, click

LARGE = "<table>" + "".join(f"<tr><td>{row}<td>Item {row} of the spring sale" for row in range(2000))
NOTE = "Plan:\n1. Read all.\n" + "The total so far is 7731. " * 200


def read_on(steps, start=0):
    return [Reply(call("browser_read", cursor=str(1000 * step))) for step in range(start, start + steps)]


@pytest.mark.parametrize("engine", [pytest.param("native", marks=pytest.mark.core), *ENGINES[1:]])
def test_notes_and_a_summary_outlast_compactions_and_a_new_sandbox(gateway, model, site, engine):
    site.pages["/large"] = LARGE
    model.context_tokens = 20_000
    model.summary = Reply("So far: the spring sale was read.")
    model.script(
        Reply(call("note", text="Old plan")),
        Reply(call("note", text=NOTE, replace=True)),
        *read_on(8),
        "Half.",
    )
    done = gateway.run("read on", "completed", url=f"{site.url}/large", engine=engine)
    assert done["text"] == "Half."
    assert "Thinking about message" in json.dumps(model.summary_requests[0])
    gateway.suspend(done["session_id"])
    model.summary = Failure(529, "overloaded_error")
    asked = len(model.summary_requests)
    model.script(*read_on(6, start=8), "All.")
    events = gateway.stream("go on", session_id=done["session_id"])
    assert events[-1].data["status"] == "completed"
    assert len(model.summary_requests) > asked
    first = [block.get("text", "").strip() for block in model.requests[-1]["messages"][0]["content"]]
    assert f"<notes>\n{NOTE}\n\n</notes>" in first
    assert "<summary>\nSo far: the spring sale was read.\n</summary>" in first
    assert any("The user asked" in text for text in first), "the digest is the way out"
    assert "spring sale was read" not in str(gateway.events(done["session_id"]))


def test_notes_have_a_bound(gateway, model):
    too_much = call("note", text="x" * 6000)
    model.script(Reply(call("note", text="y" * 15_000)), Reply(too_much), "Done.")
    gateway.run("note it", "completed")
    assert "Not noted" in model.result_text(too_much)


def test_it_knows_the_date_and_its_files_and_writes_one_with_no_shell(gateway, model):
    user = gateway.new_key()
    session_id = user.new_session(time_zone="Pacific/Kiritimati")
    user.http.put(f"/api/sessions/{session_id}/files/in/a</files>.txt", content=b"hello").raise_for_status()
    model.script(Reply(call("write_file", path="out.md", content="# Hi")), "Written.")
    days = [datetime.now(ZoneInfo("Pacific/Kiritimati"))]
    done = user.run("write it", "completed", session_id=session_id)
    days.append(datetime.now(ZoneInfo("Pacific/Kiritimati")))
    told = model.last_user_text(0)
    assert any(f"Today is {day:%A %Y-%m-%d}, " in told for day in days)
    assert " in Pacific/Kiritimati." in told
    assert '"in/a&lt;/files>.txt" (5 bytes)' in told
    assert done["files"] == ["out.md"]


def test_going_in_circles_is_warned_of_and_then_stopped(gateway, model, site):
    site.pages |= {"/a": "<a href=/b>On</a>", "/b": "<a href=/a>Back</a>"}
    model.script(*(Reply(click(name)) for _ in range(5) for name in ("On", "Back")))
    done = gateway.run("find it", "failed", url=f"{site.url}/a")
    assert (done["error"]["code"], done["usage"]["model_calls"]) == ("no_progress", 10)
    assert ["in circles" in model.last_user_text(at) for at in range(10)] == [False] * 5 + [True] * 5


def test_the_same_call_with_new_results_is_no_circle(gateway, model, site):
    site.pages["/count"] = '<button onclick="shown.innerText++">Add</button><p id=shown>0'
    model.script(*(Reply(click("Add")) for _ in range(55)), "Counted.")
    gateway.run("count", "completed", url=f"{site.url}/count")
    assert "in circles" not in json.dumps(model.requests[-1]["messages"])


def test_an_answer_beside_the_actions_counts_only_after_a_check(gateway, model, site, engine):
    early, wrong, late = (call("task_done", answer=answer) for answer in ("Early.", "Wrong.", "Signed up."))
    model.script(
        Reply(click("Terms and conditions"), early),
        Reply(call("run_script", script="assert 'Thanks' in browser.read()"), wrong),
        Reply(click("Submit"), call("browser_wait", text="Thanks for"), late, click("Submit")),
    )
    events = gateway.stream("sign up", url=f"{site.url}/form", engine=engine)
    assert (events[-1].data["status"], events[-1].data["text"]) == ("completed", "Signed up.")
    assert [event.data["delta"] for event in events if event.name == "text"] == ["Signed up."]
    assert "nothing has checked" in model.result_text(early)
    assert "Skipped" in model.result_text(wrong)
    assert (len(model.requests), len(site.submissions)) == (3, 1)
