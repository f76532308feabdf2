"""Time is moved on in the database. The unit tests have the calendar."""

import signal
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from harness.replicas import Replicas
from harness.waiting import wait_until
from saved_tasks.driving import Owner

SCHEDULE = {"cron": "0 7 29 2 *", "time_zone": "Europe/Oslo", "input": {"name": "Ada"}}


def came_due(seconds_ago):
    return f"UPDATE tasks SET next_fire_ms = {int((time.time() - seconds_ago) * 1000)}"


def ended_runs(gateway, count):
    def statuses():
        runs = gateway.items("/api/runs")
        return len(runs) >= count and "running" not in (now := [run["status"] for run in runs]) and now

    return wait_until(statuses, f"{count} runs have ended or wait")


@pytest.mark.parametrize(
    ("missed", "status", "names"), [("run", "completed", ["Ada"]), ("skip", "skipped", [])]
)
def test_times_that_were_missed_make_one_run(own_gateway, site, missed, status, names):
    with own_gateway() as gateway:
        owner = Owner(gateway, site)
        next_run_at = owner.put(schedule=SCHEDULE | {"missed": missed})["next_run_at"]
        local = datetime.fromisoformat(next_run_at).astimezone(ZoneInfo("Europe/Oslo"))
        assert f"{local:%d %b %H:%M}" == "29 Feb 07:00"
        gateway.stop()
        gateway.edit_database(came_due(9 * 366 * 86400))
        gateway.start()
        assert ended_runs(gateway, 1) == [status]
        gateway.restart(signal.SIGKILL)
        assert owner.answer_to("GET", "/api/tasks/sign-up")["next_run_at"] == next_run_at
        assert [run["trigger"] for run in gateway.items("/api/runs")] == ["schedule"]
    assert owner.names == names


def test_replicas_fire_each_time_once_and_skip_an_overlap(tmp_path, postgres, site):
    with Replicas(tmp_path, postgres, 2, settings={"sandbox.warm": 0}) as replicas:
        owner = Owner(replicas, site)
        owner.put(owner.step(approval=True), schedule=SCHEDULE)
        for count in (1, 2, 3):
            replicas.sql(came_due(1))
            ended_runs(replicas, count)
        first = replicas.items("/api/runs")[-1]
        replicas.answer(first["approval"], True)
        owner.end_of(first)
        assert ended_runs(replicas, 3) == ["skipped", "skipped", "completed"]
    assert owner.names == ["Ada"]


def test_a_revoked_keys_schedule_stops(own_gateway, site):
    def is_scheduled():
        with gateway.open_database() as database:
            return database.execute("SELECT next_fire_ms FROM tasks").fetchone() != (0,)

    with own_gateway() as gateway:
        key = gateway.new_key()
        Owner(key, site).put(schedule=SCHEDULE)
        gateway.http.delete(f"/api/keys/{key.key_id}").raise_for_status()
        gateway.edit_database(came_due(1))
        wait_until(lambda: not is_scheduled(), "the schedule has stopped")
        with gateway.open_database() as database:
            assert database.execute("SELECT count(*) FROM runs").fetchone() == (0,)
