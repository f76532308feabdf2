"""A replica dies, is paused, is cut off or is restarted, or the database goes away."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos import audit
from harness.gateway import named, read_events, take_until
from harness.model import Reply, click, fill
from harness.replicas import Cable, on_s3
from harness.sandboxes import Sandbox, any_alive
from harness.waiting import wait_until

SHORT_LEASE = {"cluster.lease_s": 3}


def test_a_dead_replicas_turn_goes_on_in_the_same_stream(replicas, backend, needs_root, model, site):
    with replicas(SHORT_LEASE, backend=backend) as pair:
        owner, other = pair.members
        site.accepting.clear()
        model.script(Reply(fill("Name", "Ada"), click("Submit")), "It may have been sent.")
        turn = owner.begin("sign up", url=f"{site.url}/form")
        with other.http.stream("GET", f"/api/sessions/{turn['session_id']}/events") as response:
            wait_until(lambda: site.submissions, "the form is sent")
            owner.stop(signal.SIGKILL)
            seen = take_until(read_events(response), "done")
        assert (seen[-1].data["status"], len(named(seen, "resumed"))) == ("completed", 1)
        assert "outcome is unknown" in model.last_user_text()
        assert list(audit.event_breaches("it", seen, other.events(turn["session_id"]))) == []
        assert len(site.submissions) == 1
        site.accepting.set()
        wait_until(
            lambda: not [one for one in audit.leftovers(owner) if "/doors/" not in one],
            "its sandboxes are gone",
        )


@pytest.mark.parametrize("fault", ["paused", "cut off"])
def test_a_replica_that_comes_back_does_nothing_more(replicas, needs_root, model, site, fault):
    with replicas(SHORT_LEASE, has_cables=True) as pair:
        owner, other = pair.members
        late = model.stall(fill("Name", "Old owner"), click("Submit"))
        model.script(Reply(fill("Name", "New owner"), click("Submit")), "Sent.")
        turn = owner.begin("sign up", url=f"{site.url}/form")
        assert late.reached_fault.wait(30)
        sandbox = Sandbox(owner, turn["session_id"])
        owner.process.send_signal(signal.SIGSTOP) if fault == "paused" else owner.cable.cut()
        late.release.set()
        assert other.finish(turn)["text"] == "Sent."
        stored = other.events(turn["session_id"])
        wait_until(lambda: not any_alive(sandbox.processes), "the old sandbox is gone")

        owner.process.send_signal(signal.SIGCONT) if fault == "paused" else owner.cable.mend()
        owner.wait_for_log("lease ran out")
        wait_until(lambda: owner.http.get("/readyz").status_code == 200, "it has joined again")
        assert owner.events(turn["session_id"]) == stored
        model.script("Still here.")
        owner.run("once more", "completed", session_id=turn["session_id"])
        assert [form["name"] for form in site.submissions] == ["New owner"]


def test_a_rolling_restart_fails_no_request_and_no_turn(replicas, model):
    with replicas({"server.drain_s": 10}) as pair:
        sessions, has_rolled = [pair.new_session() for _ in range(2)], threading.Event()
        model.script(*["Fine."] * 10_000)

        def keep_working(session_id):
            turns = 0
            while not has_rolled.is_set():
                pair.run("go", "completed", session_id=session_id)
                pair.tool_text(session_id, "browser_snapshot")
                pair.http.get(f"/api/sessions/{session_id}").raise_for_status()
                turns += 1
            return turns

        with ThreadPoolExecutor() as threads:
            clients = [threads.submit(keep_working, session_id) for session_id in sessions]
            try:
                for member in pair.members * 2:
                    model.wait_for_requests(len(model.requests) + 4)
                    member.restart()
            finally:
                has_rolled.set()
                counts = [client.result() for client in clients]
        assert sum(counts) == len(model.requests)


def test_a_turn_that_outlasts_the_drain_moves_with_its_request(replicas, model):
    with replicas() as pair, ThreadPoolExecutor() as threads:
        stall = model.stall()
        model.script("Finished elsewhere.")
        answer = threads.submit(pair.members[0].run, "take long")
        assert stall.reached_fault.wait(30)
        pair.members[0].stop()
        assert answer.result()["text"] == "Finished elsewhere."


def test_an_upload_outlasts_the_drain_of_its_owner(replicas):
    with replicas({"server.drain_s": 60}) as pair:
        owner, other = pair.members
        session_id = owner.new_session()
        owner.suspend(session_id)

        def parts():
            yield bytes(300_000)
            wait_until(
                lambda: list((pair.folder / "files/incoming").iterdir()), "the owner has the first part"
            )
            owner.process.terminate()
            wait_until(lambda: owner.http.get("/readyz").status_code == 503, "it drains")
            yield b"end"

        assert (
            other.http.put(f"/api/sessions/{session_id}/files/a", content=parts()).json()["size"] == 300_003
        )
        assert owner.process.wait(60) == 0
        assert other.http.get(f"/api/sessions/{session_id}/files/a").content.endswith(b"end")


def test_turns_stand_still_while_the_database_is_away(replicas, postgres, model, site):
    with replicas(SHORT_LEASE) as pair:
        stall = model.stall(fill("Name", "Ada"), click("Submit"))
        model.script("Sent.")
        turn = pair.begin("sign up", url=f"{site.url}/form")
        assert stall.reached_fault.wait(30)
        postgres.stop()
        try:
            stall.release.set()
            for member in pair.members:
                wait_until(
                    lambda m=member: "for a while" in m.http.get("/readyz").text, "its lease has run out"
                )
            assert pair.refusal("POST", "/run", json={"intent": "go"}).startswith("503 storage_failed")
            assert site.submissions == []
        finally:
            postgres.start()
        wait_until(lambda: all(one.http.get("/readyz").is_success for one in pair.members), "both are ready")
        assert pair.finish(turn)["text"] == "Sent."
        assert len(site.submissions) == 1
        assert "lease ran out" not in pair.log


def test_the_first_request_after_the_database_is_back_is_served(replicas, postgres):
    with replicas() as pair:

        def statuses():
            # Enough to meet each connection of each replica.
            return {one.http.get("/api/sessions").status_code for one in pair.members * 4}

        postgres.sql(f"ALTER DATABASE {pair.database} ALLOW_CONNECTIONS false")
        postgres.sql(
            f"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '{pair.database}'"
        )
        assert statuses() == {503}
        postgres.sql(f"ALTER DATABASE {pair.database} ALLOW_CONNECTIONS true")
        assert statuses() == {200}


@pytest.mark.parametrize("away_s", [2, pytest.param(45, marks=pytest.mark.extended)])
def test_a_command_waits_for_s3(replicas, s3, away_s):
    pair, cable = replicas(), Cable(s3.port)
    for member in pair.members:
        on_s3(member, s3, cable.port)
    with pair, ThreadPoolExecutor() as threads:
        session_id = pair.new_session()
        pair.tool_text(session_id, "run_command", command="true")
        cable.cut()
        result = threads.submit(pair.tool_text, session_id, "run_command", command="echo kept >a; echo ran")
        with pytest.raises(TimeoutError):
            result.result(away_s)
        cable.mend()
        assert "ran" in result.result()
        assert pair.http.get(f"/api/sessions/{session_id}/files/a").text == "kept\n"
        pair.delete_sessions()


def test_a_command_that_ends_while_the_database_is_away_keeps_its_files(replicas, postgres, site):
    site.accepting.clear()
    with replicas() as pair, ThreadPoolExecutor() as threads:
        session_id = pair.new_session()
        command = f"curl -s {site.url}/submit >/dev/null; echo kept >a; echo ran"
        result = threads.submit(pair.tool_text, session_id, "run_command", command=command)
        wait_until(lambda: site.submissions, "the command runs")
        postgres.stop()
        try:
            site.accepting.set()
            with pytest.raises(TimeoutError):
                result.result(2)
        finally:
            postgres.start()
        assert "ran" in result.result()
        assert pair.http.get(f"/api/sessions/{session_id}/files/a").text == "kept\n"
