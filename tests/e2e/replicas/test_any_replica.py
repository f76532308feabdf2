"""Each request here goes to the replica that does not own its session."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from extension.wire import greet
from harness.gateway import DEMO_URL, named, read_events, take_until
from harness.model import Reply, call, click
from harness.replicas import Replicas, on_s3
from harness.waiting import wait_until
from harness.watcher import Watcher
from operating.certificates import Authority

pytestmark = pytest.mark.core

TIERS = {"tiers.small.tokens_per_day": 40_000, "model.max_tokens": 16_000}


@pytest.fixture(scope="module")
def pair(tmp_path_factory, postgres, model_server, s3):
    pair = Replicas(tmp_path_factory.mktemp("pair"), postgres, 2, model=model_server, settings=TIERS)
    for member in pair.members:
        on_s3(member, s3)
    with pair:
        yield pair


@pytest.fixture
def owner(pair, model):
    yield pair.members[0]
    pair.delete_sessions()


@pytest.fixture
def other(pair, owner):
    return pair.members[1]


@pytest.fixture
def session_id(pair, owner):
    made = owner.new_session()
    owner.tool_text(made, "browser_navigate", url=DEMO_URL)
    assert pair.owner_of(made) is owner
    return made


def test_a_turn_streams_and_reconnects_anywhere(pair, owner, other, model, session_id):
    stall = model.stall("Half an answer")
    with other.streaming("go on", session_id=session_id) as events:
        seen = take_until(events, "text")
    assert other.session(session_id)["status"] == "running"
    assert [one["has_sandbox"] for one in other.items("/api/sessions")] == [True]
    reconnect = {"Last-Event-ID": str(seen[-1].id)}
    with other.http.stream("GET", f"/api/sessions/{session_id}/events", headers=reconnect) as response:
        stall.release.set()
        seen += take_until(read_events(response), "done")
    assert seen[-1].data["text"] == "Half an answer"
    assert seen == owner.events(session_id)[-len(seen) :]
    assert pair.owner_of(session_id) is owner


def test_cancel_suspend_and_delete(owner, other, model, session_id):
    stall = model.stall()
    turn = owner.begin("wait", session_id=session_id)
    assert stall.reached_fault.wait(30)
    assert other.refusal("POST", f"/api/sessions/{session_id}/suspend").startswith("409")
    assert other.http.post(f"/api/sessions/{session_id}/cancel").json()["cancelled"]
    assert owner.finish(turn)["status"] == "cancelled"
    other.suspend(session_id)
    assert not owner.session(session_id)["has_sandbox"]
    with other.http.stream("GET", f"/api/sessions/{session_id}/events") as response:
        assert owner.http.delete(f"/api/sessions/{session_id}").status_code == 204
        assert named(read_events(response), "done")[-1]["status"] == "cancelled", "and the stream ends"


def test_approvals_and_questions(owner, other, model, session_id):
    model.script(Reply(click("Submit")), Reply(call("ask_user", question="Which colour?")), "Green it is.")
    turn = owner.begin("submit", session_id=session_id, confirm="all", interactive=True)
    (approval,) = wait_until(lambda: other.items("/api/approvals"), "it asks for a yes")
    assert [approval] == owner.items("/api/approvals")
    other.answer(approval, True)
    (question,) = wait_until(lambda: other.items("/api/questions"), "it asks")
    assert [question] == owner.items("/api/questions")
    other.reply(question, "green")
    assert other.finish(turn)["text"] == "Green it is."
    assert "green" in model.last_user_text()


def test_the_live_view_and_a_takeover_link(other, model, session_id):
    with Watcher(other.url, session_id) as watcher:
        watcher.receive("frame")
        watcher.take_over()
        watcher.hand_back()
    model.script(Reply(call("ask_user", question="Please sign in", takeover=True)), "Signed in.")
    with other.streaming("sign in", session_id=session_id, interactive=True) as events:
        link = take_until(events, "question")[-1].data["takeover_url"]
        with Watcher(other.url, session_id, key=link[link.rindex("ses_") :]) as watcher:
            watcher.take_over()
            watcher.send("hand_back")
            assert list(events)[-1].data["text"] == "Signed in."


def test_files_reach_the_owners_shell_and_come_back_from_s3(owner, other, session_id):
    path, large = f"/api/sessions/{session_id}/files", os.urandom(3_000_000)
    owner.tool_text(session_id, "run_command", command="true")
    assert other.http.put(f"{path}/in.bin", content=large).json()["size"] == len(large)
    other.tool_text(
        session_id, "run_command", command="cp in.bin out.bin; for n in $(seq 40); do echo $n >f$n; done"
    )
    assert other.http.get(f"{path}/out.bin").content == large
    other.suspend(session_id)
    assert "820" in other.tool_text(session_id, "run_command", command="echo $(($(cat f* | paste -sd+)))")


def test_a_users_browser_has_one_home(owner, other):
    key = owner.new_key(["intent", "tab"])
    first, welcome = greet(key)
    first.close()
    elsewhere = other.acting_as(key.credential)
    socket, again = greet(elsewhere)
    with socket:
        assert again == welcome
        socket.send(
            json.dumps({"type": "sharing", "tab": {"url": "https://example.com/", "title": "Example"}})
        )
        wait_until(lambda: elsewhere.items("/api/browsers")[0]["tab"], "the tab is listed")
        turn = elsewhere.begin("look", browser=welcome["browser_id"], url="https://example.com/")
        assert json.loads(socket.recv(30))["turn_id"] == turn["turn_id"]
        elsewhere.http.delete(f"/api/sessions/{turn['session_id']}")


def test_a_key_is_made_rotated_and_revoked_everywhere_at_once(owner, other, model):
    key = other.new_key()
    before = owner.acting_as(key.credential)
    stall = model.stall()
    turn = before.begin("wait")
    assert stall.reached_fault.wait(30)
    rotated = owner.acting_as(other.http.post(f"/api/keys/{key.key_id}/rotate").json()["key"])
    assert before.refusal("GET", "/api/me").startswith("401")
    with rotated.http.stream("GET", f"/api/sessions/{turn['session_id']}/events") as response:
        other.http.delete(f"/api/keys/{key.key_id}")
        assert rotated.refusal("GET", "/api/me").startswith("401")
        assert list(read_events(response))[-1].data["error"]["code"] == "key_revoked"
    wait_until(
        lambda: key.key_id in json.dumps(owner.items("/api/audit", kind="key_revoked")), "it is audited"
    )


@pytest.mark.parametrize("has_session", [False, True])
def test_one_idempotency_key_makes_one_turn(pair, model, session_id, has_session):
    model.script("Once.")
    body = {"intent": "say it"} | ({"session_id": session_id} if has_session else {})

    def send(member):
        return member.http.post("/run", json=body, headers={"Idempotency-Key": f"{session_id}"}).json()

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(send, pair.members * 4))
    assert answers == [answers[0]] * 8
    assert (answers[0]["text"], len(model.requests)) == ("Once.", 1)


def test_a_budget_counts_the_calls_of_every_replica(owner, other, model):
    key = owner.new_key(tier="small")
    stall = model.stall()
    first = key.begin("hold most of the budget")
    assert stall.reached_fault.wait(30)
    model.script("Second.")
    elsewhere = other.acting_as(key.credential)
    second = elsewhere.begin("wait for the rest")
    path = f"/api/sessions/{second['session_id']}/turns/{second['turn_id']}"
    assert elsewhere.http.get(path, params={"wait_s": 3}).json()["status"] == "running"
    assert len(model.requests) == 1
    stall.release.set()
    assert [key.finish(turn)["status"] for turn in (first, second)] == ["completed"] * 2


def test_only_a_replica_gets_a_link_or_names_a_client(owner):
    forged = {
        "Glovebox-Replica-Token": "0" * 64,
        "Glovebox-Replica": "rep_0",
        "Glovebox-Client": "203.0.113.9",
    }
    with pytest.raises(InvalidStatus, match="404"):
        connect(owner.url.replace("http", "ws") + "/replica/link", additional_headers=forged, proxy=None)
    assert httpx.get(owner.url + "/api/me", headers=forged, trust_env=False).status_code == 401
    assert owner.items("/api/audit", kind="sign_in_failed")[0]["address"] == "127.0.0.1"


def test_new_sessions_go_where_there_is_room_over_the_gateways_own_tls(replicas, model):
    pair = replicas({"sandbox.max": 1})
    for member in pair.members:
        Authority().issue(member.secrets_dir)
        files = {"server.tls_certificate": "tls.crt", "server.tls_key": "tls.key"}
        member.settings |= {name: str(member.secrets_dir / file) for name, file in files.items()}
    first, second = pair.members
    with first, second:
        model.stall()
        model.script("There was room.")
        assert pair.owner_of(first.begin("wait")["session_id"]) is first
        model.wait_for_requests(1)
        assert pair.owner_of(first.run("go", "completed")["session_id"]) is second


def test_a_running_sandbox_is_listed_once_and_can_be_read(owner, other, session_id):
    owner.run(f"go to {DEMO_URL}", "completed", session_id=session_id)
    (sandbox,) = other.items("/api/sandboxes", session_id=session_id)
    assert sandbox["ended_at"] is None
    assert "output" in other.http.get(f"/api/sandboxes/{sandbox['sandbox_id']}").json()
    page, paged = {"next_cursor": ""}, []
    while page["next_cursor"] is not None:
        query = {"limit": 1} | ({"cursor": page["next_cursor"]} if page["next_cursor"] else {})
        page = other.http.get("/api/sandboxes", params=query).json()
        assert len(page["items"]) == 1
        paged += [one["sandbox_id"] for one in page["items"]]
    assert paged.count(sandbox["sandbox_id"]) == 1
