"""A task for each row."""

import csv
import io
import socket
from urllib.parse import urlsplit

import pytest

from harness.gateway import OWNER_KEY
from harness.model import Reply, call, click, fill
from harness.site import FORM
from harness.waiting import wait_until
from saved_tasks.driving import IN_WORDS, Owner, counts_of, path_of, script_sign_up

BATCHES = "/api/tasks/sign-up/batches"
AS_CSV = {"Content-Type": "text/csv"}


@pytest.mark.core
@pytest.mark.parametrize(("rows_per_session", "sessions"), [(1, 5), (100, 2)])
def test_the_first_row_asks_the_model_and_the_rest_replay(owner, model, rows_per_session, sessions):
    owner.put(owner.step(IN_WORDS), rows_per_session=rows_per_session)
    names = ["Ada", "Bo", 'Cy "the Third"', "Di, Jr.", "Åse"]
    script_sign_up(model, "Ada")
    batch = owner.batch(names, concurrency=2)
    assert (batch["status"], counts_of(batch)) == ("completed", {"completed": 5})
    assert sorted(owner.names) == sorted(names)
    rows = owner.rows(batch)
    assert [(row["row"], row["input"]["name"]) for row in rows] == list(enumerate(names, 1))
    assert [row["usage"]["model_calls"] for row in rows] == [2, 0, 0, 0, 0]
    assert len({row["session_id"] for row in rows}) == sessions


def test_a_spreadsheets_file_goes_in_and_no_formula_comes_out(owner):
    owner.put(rows_per_session=10)
    saved = 'Guests 2031;;\r\n\r\nSeat;NAME;\r\n1;=1+1;\r\n;;\r\n2;"Ås; Bo";\r\n'.encode("utf-16")
    batch = owner.answer_to("POST", BATCHES, content=saved, headers=AS_CSV, params={"wait_s": 60})
    assert (sorted(owner.names), batch["ignored_columns"]) == (["=1+1", "Ås; Bo"], ["Seat"])
    results = owner.http.get(f"{path_of(batch)}/results?format=csv").content.decode("utf-8-sig")
    rows = [(row["row"], row["status"], row["name"]) for row in csv.DictReader(io.StringIO(results))]
    assert rows == [("1", "completed", "'=1+1"), ("2", "completed", "Ås; Bo")]


def test_a_file_that_cannot_be_made_gets_an_answer_and_its_cause_is_logged(own_gateway, site):
    with own_gateway() as gateway:
        owner = Owner(gateway, site)
        owner.put()
        moved = gateway.data_dir.rename(gateway.folder / "moved")
        refusal = owner.caller.refusal("POST", BATCHES, content="name\nAda\n", headers=AS_CSV)
        moved.rename(gateway.data_dir)
        assert refusal == "500 internal: The gateway failed. Its log has the cause, under this request_id."
        gateway.wait_for_log(f"a request failed: Cannot make a file in {gateway.data_dir}: No such file")
        assert counts_of(owner.batch(["Ada"])) == {"completed": 1}
        assert not list(gateway.data_dir.glob("scratch*"))


def test_a_client_that_leaves_amid_its_file_is_no_failure_of_the_gateways(own_gateway, site):
    with own_gateway() as gateway:
        Owner(gateway, site).put()
        address = urlsplit(gateway.url)
        with socket.create_connection((address.hostname, address.port)) as client:
            head = f"POST {BATCHES} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {OWNER_KEY}\r\n"
            client.sendall(f"{head}Content-Length: 100\r\n\r\nname".encode())
        gateway.wait_for_log(f'POST "{BATCHES}"')
        assert "a request failed" not in gateway.log


def test_one_bad_row_is_named_and_none_runs(owner):
    owner.put(parameters={"properties": {"name": {"type": "string"}, "age": {"type": "integer"}}})
    refusal = owner.caller.refusal("POST", BATCHES, content="name,Age\nAda,36\n\nBo,old\n", headers=AS_CSV)
    assert 'Row 2 (line 4 of the file), column "Age": "old" is not a number' in refusal
    assert 'Row 2, column "age"' in owner.caller.refusal(
        "POST", BATCHES, json={"inputs": [{}, {"age": "old"}]}
    )
    assert (owner.caller.items("/api/batches"), owner.site.visits) == ([], [])


def test_a_retry_runs_the_failed_rows_alone(owner, model):
    owner.site.pages["/form"] = lambda visit: "Closed" if "Bo" in visit.path else FORM
    owner.put(owner.step(IN_WORDS, url=owner.site.url + "/form?for=${name}"), rows_per_session=10)
    script_sign_up(model, "Ada")
    model.script(Reply(call("task_failed", reason="It is closed.")))
    batch = owner.batch(["Ada", "Bo", "Cy"], concurrency=1)
    assert (batch["status"], counts_of(batch)) == ("failed", {"completed": 2, "failed": 1})
    assert [row["error"]["message"] for row in owner.rows(batch, status="failed")] == ["It is closed."]

    owner.site.pages["/form"] = FORM
    assert owner.post(batch, "retry")["retried"] == 1
    assert owner.end_of(batch)["status"] == "completed"
    assert owner.names == ["Ada", "Cy", "Bo"]


def test_a_cancel_ends_the_running_rows_and_the_queued(owner, model):
    owner.put(owner.step(IN_WORDS, replay=False))
    stalled = [model.stall(), model.stall()]
    batch = owner.batch(map(str, range(2000)), concurrency=2, wait_s=0)
    assert all(reply.reached_fault.wait(30) for reply in stalled)
    assert counts_of(owner.look(batch)) == {"running": 2, "queued": 1998}
    owner.post(batch, "cancel")
    batch = owner.end_of(batch)
    assert (batch["status"], counts_of(batch)) == ("cancelled", {"cancelled": 2000})
    page = owner.answer_to("GET", f"{path_of(batch)}/results", params={"limit": 150, "cursor": 1800})
    assert ([row["row"] for row in page["items"]], page["next_cursor"]) == ([*range(1801, 1951)], "1950")
    assert owner.http.delete(path_of(batch)).status_code == 204


def test_the_budget_is_for_the_whole_batch(owner, model):
    owner.put(owner.step(IN_WORDS, replay=False), rows_per_session=100)
    model.script(*["Done."] * 100)
    batch = owner.batch(map(str, range(100)), max_cost_usd=0.05, concurrency=2)
    assert 0 < batch["cost_usd"] <= 0.05
    assert set(counts_of(batch)) == {"completed", "failed"}
    assert "max_cost_usd" in batch["error"]["message"]


def test_it_stops_when_its_key_is_revoked(gateway, site, model):
    owner = Owner(gateway.new_key(), site)
    owner.put(owner.step(IN_WORDS))
    stalled = model.stall()
    batch = owner.batch(["Ada", "Bo", "Cy"], wait_s=0)
    assert stalled.reached_fault.wait(30)
    gateway.http.delete(f"/api/keys/{owner.caller.key_id}").raise_for_status()
    assert stalled.abandoned.wait(30)
    wait_until(
        lambda: [
            line for line in gateway.log.splitlines() if "batch ended" in line and batch["batch_id"] in line
        ],
        "the batch has ended",
    )
    assert len(site.visits_to("/form")) == len(model.requests) == 1


def test_a_long_batch_leaves_room_for_another_caller(own_gateway, site, model):
    with own_gateway(settings={"sandbox.max": 2}) as gateway:
        greedy, other = Owner(gateway.new_key(), site), Owner(gateway.new_key(), site)
        greedy.put(rows_per_session=1000)
        other.put(other.step(IN_WORDS))
        batch = greedy.batch(map(str, range(5000)), concurrency=8, wait_s=0)
        wait_until(lambda: len(site.submissions) > 2, "the batch is under way")
        model.script(Reply(fill("Name", "Other"), click("Submit")), "Done.")
        assert other.run("Other")["status"] == "completed"
        assert set(counts_of(greedy.look(batch))) == {"completed", "running", "queued"}
