"""A full disk, a locked database, old sessions, and databases of other versions."""

import hashlib
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from harness.gateway import DEMO_URL, ROOT, named
from harness.model import Reply, click, fill
from harness.sandboxes import sandbox_ids
from harness.waiting import wait_until
from harness.watcher import Watcher


@pytest.fixture
def small_disk(needs_root, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def full_disk(gateway):
    filler = gateway.data_dir / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(16 << 20))
    yield
    filler.unlink()


@contextmanager
def locked_database(gateway):
    with gateway.open_database() as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize(("fault", "cause"), [(full_disk, "disk is full"), (locked_database, "has locked")])
def test_new_work_is_refused_and_a_running_turn_waits(own_gateway, small_disk, model, site, fault, cause):
    model.script(Reply(fill("Name", "Ada")))
    reply = model.stall(click("Submit"))
    model.script("Signed up.")
    gateway = own_gateway(settings={"server.data_dir": str(small_disk)})
    gateway.data_dir = small_disk
    with gateway:
        idle = gateway.run(f"go to {DEMO_URL}")["session_id"]
        turn = gateway.begin("sign up", url=f"{site.url}/form")
        assert reply.reached_fault.wait(30)
        with fault(gateway):
            reply.release.set()
            gateway.wait_for_log("new work is refused")
            for body in ({}, {"session_id": idle}, {"session_id": turn["session_id"]}):
                refusal = gateway.refusal("POST", "/run", json={"intent": "press Enter", **body})
                assert refusal.startswith("503 storage_failed")
                assert cause in refusal
            assert cause in gateway.refusal("GET", "/readyz")
            assert len(gateway.items("/api/sessions")) == 2, "reading still works"
            assert site.submissions == [], "no action runs before it is logged"

        assert gateway.finish(turn)["status"] == "completed"
        assert [one["name"] for one in site.submissions] == ["Ada"]
        assert len(sandbox_ids(gateway, turn["session_id"])) == 1, "it kept its sandbox"
        assert gateway.http.get("/readyz").status_code == 200
        assert [len(named(gateway.events(one), "start")) for one in (idle, turn["session_id"])] == [1, 1]
        gateway.run('fill Name with "Bo"', "completed", session_id=idle)
        assert sum(row["model_calls"] for row in gateway.items("/api/usage")) == 3
        with gateway.open_database() as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_queued_turn_outlasts_a_locked_database(own_gateway, model):
    first = model.stall("A")
    model.script("B")
    with own_gateway(settings={"sandbox.max": 1}) as gateway:
        turns = [gateway.begin("think")]
        assert first.reached_fault.wait(30)
        turns.append(gateway.begin("wait"))
        wait_until(lambda: named(gateway.events(turns[1]["session_id"]), "queued"), "it waits")
        with locked_database(gateway):
            first.release.set()
            gateway.wait_for_log("new work is refused")
            assert "has locked" in gateway.refusal("POST", "/run", json={"intent": "press Enter"})
        assert [gateway.finish(turn)["text"] for turn in turns] == ["A", "B"]


def upload(caller, session_id, name, size):
    return caller.http.put(f"/api/sessions/{session_id}/files/{name}", content=os.urandom(size))


def test_uploads_stop_short_of_a_full_disk(own_gateway, small_disk):
    with own_gateway(settings={"server.data_dir": str(small_disk)}) as gateway:
        hog = gateway.new_key()
        session_id = hog.new_session()
        answers = [upload(hog, session_id, f"{number}.bin", 1 << 19) for number in range(16)]
        assert answers[0].is_success
        assert (answers[-1].status_code, "disk is full" in answers[-1].text) == (503, True)
        unsized = hog.http.put(
            f"/api/sessions/{session_id}/files/a", content=(bytes(1 << 18) for _ in range(4))
        )
        assert "disk is full" in unsized.text
        gateway.run(f"go to {DEMO_URL}", "completed")
        hog.delete_sessions()
        assert upload(hog, hog.new_session(), "again.bin", 1 << 19).is_success


@pytest.mark.parametrize("cure", ["delete", "cancel", "revoke", "restart"])
def test_a_disk_that_another_program_filled_still_takes_a_cure(own_gateway, small_disk, model, cure):
    stall = model.stall()
    gateway = own_gateway(settings={"server.data_dir": str(small_disk)})
    gateway.data_dir = small_disk
    with gateway:
        hog = gateway.new_key()
        stored = hog.new_session()
        upload(hog, stored, "a.bin", 1 << 20).raise_for_status()
        turn = hog.begin("think")
        assert stall.reached_fault.wait(30)
        with full_disk(gateway):
            assert "disk is full" in hog.refusal("POST", "/api/sessions", json={})
            if cure == "delete":
                assert hog.http.delete(f"/api/sessions/{stored}").status_code == 204
            elif cure == "cancel":
                hog.http.post(f"/api/sessions/{turn['session_id']}/cancel").raise_for_status()
                assert hog.finish(turn)["status"] == "cancelled"
            elif cure == "revoke":
                gateway.http.delete(f"/api/keys/{hog.key_id}").raise_for_status()
                assert hog.refusal("GET", "/api/sessions").startswith("401")
            else:
                model.stall()
                gateway.restart(signal.SIGKILL)
                assert (
                    gateway.acting_as(hog.credential).http.delete(f"/api/sessions/{stored}").status_code
                    == 204
                )


def test_a_takeover_just_after_a_failed_commit_does_no_harm(own_gateway):
    with own_gateway() as gateway:
        session_id = gateway.run(f"go to {DEMO_URL}")["session_id"]
        body = {"intent": "press Enter", "session_id": session_id}
        with Watcher(gateway.url, session_id) as watcher:
            watcher.wait_for(control="agent")
            with locked_database(gateway):
                assert gateway.refusal("POST", "/run", json=body).startswith("503 storage_failed")
                watcher.send("take_over")
                wait_until(lambda: "storage_failed" in gateway.refusal("GET", "/readyz"), "it is not ready")
        wait_until(lambda: gateway.http.get("/readyz").is_success, "it is ready again")
        assert gateway.http.post("/run", json={"intent": f"go to {DEMO_URL}"}).json()["status"] == "completed"


def test_a_turn_that_meets_the_failure_first_is_refused_and_never_runs(own_gateway, model):
    stall = model.stall("A")
    model.script("Done.")
    with own_gateway() as gateway:
        turn = gateway.begin("think")
        wait_until(lambda: named(gateway.events(turn["session_id"]), "text"), "all is stored")
        with locked_database(gateway):
            body = {"intent": "refused", "session_id": turn["session_id"]}
            assert gateway.refusal("POST", "/run", json=body).startswith("503 storage_failed")
        assert gateway.finish(turn)["status"] == "completed"
        assert [one["intent"] for one in named(gateway.events(turn["session_id"]), "start")] == ["think"]
    assert stall.abandoned.is_set()


def test_old_sessions_expire_with_their_files_and_busy_ones_do_not(own_gateway, model):
    stall = model.stall()
    with own_gateway(settings={"storage.retention_s": 3600}) as gateway:
        old, recent = (gateway.run(f"go to {DEMO_URL}?{name}")["session_id"] for name in ("walrus", "new"))
        gateway.http.put(f"/api/sessions/{old}/files/a.txt", content=b"walrus").raise_for_status()
        busy = gateway.begin("think")
        assert stall.reached_fault.wait(30)
        gateway.stop()
        gateway.edit_database(f"UPDATE sessions SET updated_ms = 1 WHERE session_id != '{recent}'")
        # As if there had been 999 sessions. A folder with a higher number would be another database's.
        gateway.edit_database("UPDATE sqlite_sequence SET seq = 999 WHERE name = 'sessions'")
        (gateway.data_dir / "files/999").mkdir()
        model.script("Thought.")
        gateway.start().wait_for_log("expired sessions=1")
        assert {one["session_id"] for one in gateway.items("/api/sessions")} == {recent, busy["session_id"]}
        assert gateway.files_holding("walrus") == []
        assert not (gateway.data_dir / "files/999").exists(), "what a crash left of an erased session"
        assert gateway.finish(busy)["status"] == "completed"


def test_a_session_expires_while_the_gateway_runs(own_gateway):
    with own_gateway(settings={"storage.retention_s": 0.5}) as gateway:
        gateway.run(f"go to {DEMO_URL}", "completed")
        wait_until(lambda: gateway.items("/api/sessions") == [], "it has expired")


@pytest.mark.parametrize("has_log", [False, True])
def test_a_database_of_a_newer_version_is_refused_untouched(own_gateway, has_log):
    def contents():
        files = [file for file in gateway.data_dir.glob("glovebox.db*") if not file.name.endswith("-shm")]
        return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}

    with own_gateway() as gateway:
        gateway.new_session()
    with gateway.open_database() as database:
        database.execute("PRAGMA user_version = 99")
        left_by_crash = {file: file.read_bytes() for file in gateway.data_dir.glob("glovebox.db*")}
    for file, content in left_by_crash.items() if has_log else ():
        file.write_bytes(content)
    before = contents()
    gateway.spawn()
    assert gateway.process.wait(30) == 1
    assert "has format 99" in gateway.log
    assert contents() == before
    assert ("glovebox.db-wal" in before) == has_log


def test_a_database_of_format_3_is_migrated_and_its_open_turn_ends(own_gateway, model):
    gateway = own_gateway()
    gateway.data_dir.mkdir()
    migrations = sorted((ROOT / "src/gateway/store/sqlite/migrations").glob("*.sql"))[:3]
    gateway.edit_database(
        "".join(file.read_text() for file in migrations)
        + """PRAGMA user_version = 3;
        INSERT INTO sessions VALUES (1, 'ses_old', 'owner', '{}', 1, 1, '', NULL);
        INSERT INTO turns VALUES (1, 'turn_old', 1, 1, NULL, NULL, 1, NULL, '{}', '{"intent":"think"}', '');
        INSERT INTO events VALUES (1, 1, 'turn_old', 'start', '{"turn_id":"turn_old"}');
        INSERT INTO journal VALUES (1, 1, 'turn_old', 'intent', '', '{"kind":"intent","intent":"old words"}');
        """
    )
    with gateway:
        assert (
            gateway.finish({"session_id": "ses_old", "turn_id": "turn_old"})["error"]["code"]
            == "gateway_stopped"
        )
        model.script("Yes.")
        gateway.run("still there?", "completed", session_id="ses_old")
    assert "old words" in model.last_user_text()
