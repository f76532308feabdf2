"""`glovebox backup` copies a running gateway, and the copy restores."""

import fcntl
import itertools
import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from harness.gateway import DEMO_URL
from harness.model import click
from harness.waiting import wait_until


def back_up(gateway, *arguments):
    command = [gateway.program, "backup", "--config", gateway.write_config(), *arguments]
    return subprocess.run(command, env=gateway.environment, capture_output=True, text=True, timeout=60)


def restored(own_gateway, copy):
    gateway = own_gateway()
    shutil.copytree(copy, gateway.data_dir)
    return gateway


def test_a_copy_has_sessions_logins_files_and_keys_and_repeats_no_action(own_gateway, model, site, tmp_path):
    site.pages["/account"] = (200, "Signed in", {"Set-Cookie": "login=otter"})
    reply = model.stall(click("Submit"))
    model.script("Signed up.")
    with own_gateway() as gateway:
        key = gateway.new_key()
        session_id = key.run(f"go to {site.url}/account", "completed")["session_id"]
        key.http.put(f"/api/sessions/{session_id}/files/a.txt", content=b"kept").raise_for_status()
        events, turn = key.events(session_id), key.begin("sign up", url=f"{site.url}/form")
        assert reply.reached_fault.wait(30)
        made = back_up(gateway, tmp_path / "copy")
        reply.release.set()
        assert key.finish(turn)["status"] == "completed"
    assert "Secrets in the copy: jwt_secret, storage_key." in made.stdout, made.stderr
    assert "yourself, with the config: owner_key" in made.stdout
    assert (tmp_path / "copy").stat().st_mode & 0o777 == 0o700

    with restored(own_gateway, tmp_path / "copy") as second:
        key = second.acting_as(key.credential)
        assert key.events(session_id) == events
        assert key.http.get(f"/api/sessions/{session_id}/files/a.txt").content == b"kept"
        key.run(f"go to {site.url}/account", "completed", session_id=session_id)
        assert site.visits_to("/account")[-1].headers["Cookie"] == "login=otter"
        assert "from a backup" in key.finish(turn)["error"]["message"]
    assert len(site.submissions) == 1


def test_every_copy_is_whole_while_files_are_replaced(own_gateway, tmp_path):
    def replace_files():
        for count in itertools.takewhile(lambda _: not is_over.is_set(), itertools.count()):
            gateway.http.put(f"{files}/{count % 3}", content=b"walrus %d" % count).raise_for_status()

    is_over = threading.Event()
    with own_gateway() as gateway, ThreadPoolExecutor() as threads:
        files = f"/api/sessions/{gateway.new_session()}/files"
        writer = threads.submit(replace_files)
        try:
            wait_until(lambda: len(gateway.items(files)) == 3, "all are there")
            reports = [back_up(gateway, tmp_path / f"copy{count}").stdout for count in range(10)]
        finally:
            is_over.set()
        writer.result()
        wait_until(lambda: len(gateway.files_holding("walrus ")) == 3, "the held versions are removed")
    assert all("Sessions: 1. Files: 3.\nSecrets" in report for report in reports), reports
    with restored(own_gateway, tmp_path / "copy9") as second:
        assert all(second.http.get(f"{files}/{name}").content.startswith(b"walrus") for name in range(3))


def test_a_session_deleted_during_a_backup_is_erased_after_it(own_gateway):
    with own_gateway() as gateway:
        session_id = gateway.run(f"go to {DEMO_URL}?walrus")["session_id"]
        gateway.http.put(f"/api/sessions/{session_id}/files/a.txt", content=b"walrus").raise_for_status()
        with gateway.open_database() as database:
            database.executescript("BEGIN; SELECT count(*) FROM events")
            fcntl.flock(hold := os.open(gateway.data_dir / "files", os.O_RDONLY), fcntl.LOCK_EX)
            assert gateway.http.delete(f"/api/sessions/{session_id}").status_code == 204
            assert list((gateway.data_dir / "files/1").iterdir())
            os.close(hold)
        wait_until(lambda: gateway.files_holding("walrus") == [], "every byte is gone")


def test_a_stopped_gateway_no_secrets_and_mistakes(own_gateway, tmp_path):
    gateway = own_gateway()
    assert "holds no database" in back_up(gateway, tmp_path / "copy").stderr
    with gateway:
        gateway.new_session()
    assert back_up(gateway, "--no-secrets", f"{tmp_path}/copy/").returncode == 0
    assert os.listdir(tmp_path / "copy") == ["glovebox.db"]
    again = back_up(gateway, tmp_path / "copy")
    assert (again.returncode, "never overwrites" in again.stderr) == (1, True)
    gateway.edit_database("PRAGMA user_version = 99")
    assert "has format 99" in back_up(gateway, tmp_path / "other").stderr
    assert not (tmp_path / "other").exists()
