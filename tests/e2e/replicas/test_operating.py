"""Joining, the doctor, retention, and the backup in the manual."""

import re
import subprocess

import pytest

from harness.gateway import ROOT
from harness.replicas import on_postgres, on_s3
from harness.stores import POSTGRES_PROGRAMS
from harness.waiting import wait_until


@pytest.mark.parametrize("secret", ["storage_key", "jwt_secret", "postgres_password"])
def test_a_replica_with_another_secret_says_so_and_stays_out(replicas, secret):
    first, second = replicas().members
    (second.secrets_dir / secret).write_text("another made-up secret, 9876543210")
    with first:
        refusal = second.command("serve")
        assert (refusal.returncode, secret in refusal.stderr) == (1, True), refusal.stderr
        assert "9876543210" not in refusal.stderr


def test_replicas_that_start_together_migrate_once(replicas):
    pair = replicas()
    for member in pair.members:
        member.spawn()
    try:
        for member in pair.members:
            assert member.process.stdout.readline().startswith("listening"), member.log
    finally:
        for member in pair.members:
            member.stop()
    assert pair.sql("SELECT count(*) FROM replicas") == "0"


def test_the_doctor_tries_the_database_and_the_bucket(own_gateway, postgres, s3):
    database = postgres.new_database()
    gateway = on_s3(on_postgres(own_gateway(has_model=False), postgres, database), s3)
    report = gateway.command("doctor").stdout
    assert re.search(r"ok +database +PostgreSQL is empty.*\nok +files", report), report
    assert postgres.sql("SELECT to_regclass('facts')", database) == ""

    for secret in ("postgres_password", "s3_secret_key"):
        (gateway.secrets_dir / secret).write_text("wrong")
    report = gateway.command("doctor").stdout
    assert re.search(r"FAULT database .*postgres_password.*\nFAULT files .*SignatureDoesNotMatch", report), (
        report
    )
    assert "pg_dump" in gateway.command("backup", gateway.folder / "copy").stderr


def test_an_empty_database_erases_no_files_that_it_finds(own_gateway, postgres):
    gateway = own_gateway()
    with gateway:
        gateway.http.put(
            f"/api/sessions/{gateway.new_session()}/files/a", content=b"precious"
        ).raise_for_status()
    on_postgres(gateway, postgres, postgres.new_database())
    assert "glovebox migrate" in gateway.command("serve").stderr
    (gateway.data_dir / "glovebox.db").unlink()
    with gateway:
        wait_until(lambda: "glovebox_disk_free_bytes" in gateway.http.get("/metrics").text, "it has tidied")
    assert gateway.files_holding("precious")


def test_retention_erases_a_session_of_either_replica(replicas):
    with replicas({"storage.retention_s": 3}) as pair:
        for member in pair.members:
            path = f"/api/sessions/{member.new_session()}/files/a"
            member.http.put(path, content=b"soon gone").raise_for_status()
        wait_until(lambda: not pair.items("/api/sessions"), "both have expired")
        wait_until(lambda: not pair.files_holding("soon gone"), "their files are gone")


def test_the_manuals_backup_restores_and_repeats_no_turn(replicas, own_gateway, postgres, model, tmp_path):
    dump, restore = re.findall(r"```sh\n(pg_.*?)```", (ROOT / "docs/replicas.md").read_text(), re.S)

    def run(script, database):
        environment = {
            "PATH": str(POSTGRES_PROGRAMS),
            "URL": postgres.url_of(database),
            "PGPASSWORD": postgres.password,
        }
        subprocess.run(["/bin/sh", "-ec", script], cwd=tmp_path, env=environment, check=True)

    with replicas() as pair:
        model.script("Remember this.")
        done = pair.run("first", "completed")
        stall = model.stall()
        cut = pair.begin("second", session_id=done["session_id"])
        assert stall.reached_fault.wait(30)
        pair.http.put("/api/tasks/pay", json={"steps": [{"intent": "pay", "approval": True}]})
        assert pair.http.post("/api/tasks/pay/runs?wait_s=30", json={}).json()["status"] == "waiting"
        run(dump, pair.database)
        pair.delete_sessions()
    copy = postgres.new_database()
    run(restore, copy)
    with on_postgres(own_gateway(), postgres, copy) as restored:
        assert restored.finish(done) == done
        assert [one["status"] for one in restored.items("/api/runs")] == ["needs_person"]
        assert restored.finish(cut)["error"]["code"] == "gateway_stopped"
