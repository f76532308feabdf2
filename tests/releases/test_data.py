"""Today's gateway opens the data folder of each release, and goes on with what is in it."""

import json
import shutil
from pathlib import Path

import pytest

from harness.gateway import named
from harness.model import Reply, call, click, fill
from harness.replicas import SHARED_SECRETS, on_postgres, on_s3
from shop import COOKIE, PASSWORD, SEED, URL, Shop
from stored import answer_to, callers, history_in


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def notes(release):
    return json.loads((release / "data.json").read_text())


@pytest.fixture
def shop():
    with Shop() as server:
        yield server


@pytest.fixture
def stopped(release, own_gateway, shop, model):
    gateway = own_gateway(settings=shop.settings_for(model))
    shutil.copytree(release / "data", gateway.data_dir)
    return gateway


@pytest.fixture
def bound_for_postgres(stopped, postgres, s3):
    on_s3(on_postgres(stopped, postgres, postgres.new_database()), s3)
    for secret in SHARED_SECRETS:
        (stopped.secrets_dir / secret).unlink()
    return stopped


@pytest.fixture(params=["in place", "moved to PostgreSQL and S3"])
def upgraded(request, stopped):
    if request.param != "in place":
        result = request.getfixturevalue("bound_for_postgres").command("migrate")
        assert result.returncode == 0, result.stderr
        (stopped.data_dir / "glovebox.db").unlink()
        shutil.rmtree(stopped.data_dir / "files")
    with stopped:
        yield stopped


@pytest.fixture
def user(upgraded, notes):
    """The subject whose session, saved login and recording the data holds."""
    return callers(upgraded, notes["credentials"])["token"]


def without_additions(today, released):
    if isinstance(today, dict) and isinstance(released, dict):
        return {name: without_additions(today[name], released[name]) for name in today if name in released}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(without_additions, today, released))
    return today


def test_the_api_answers_as_the_release_did(upgraded, notes):
    for who, caller in callers(upgraded, notes["credentials"]).items():
        for path, released in notes["answers"][who].items():
            assert without_additions(answer_to(caller, path), released) == released, path


def test_keys_work_or_stay_ended(upgraded, notes):
    for name in ("before_rotation", "revoked"):
        assert upgraded.acting_as(notes["credentials"][name]).refusal("GET", "/api/me").startswith("401")
    key, session = upgraded.acting_as(notes["credentials"]["key"]), f"/api/sessions/{notes['session_id']}"
    assert key.new_token("ada").http.get(session).status_code == 200
    assert key.new_token("grace").refusal("GET", session).startswith("404")


def test_the_session_goes_on(upgraded, user, notes, model, shop):
    session_id = notes["session_id"]
    before, spent = user.events(session_id), user.http.get("/api/usage").json()["total"]
    submit, command = click("Sign in"), call("run_command", command="./link && wc -c <in/bytes.bin")
    typing = fill("Password", "{{PASSWORD}}"), fill("Code", "{{CODE}}")
    model.script(Reply(call("browser_navigate", url=URL), *typing, submit, command), "Done again.")
    events = user.stream("sign in again", session_id=session_id)
    assert events[-1].data["text"] == "Done again."
    assert events[0].id == before[-1].id + 1
    assert user.events(session_id) == before + events

    assert history_in(model.requests[0])[: len(notes["history"])] == notes["history"]
    assert "Call me Zoë." in json.dumps(model.requests[0]["system"], ensure_ascii=False)
    assert "Signed in, in mauve" in model.last_user_text(0), "its page, cookie and local storage are back"
    assert shop.sign_ins == 1, "the site got the password and a fresh code"
    assert "Welcome, {{PASSWORD}}" in model.result_text(submit)
    assert "hello\n256" in model.result_text(command)
    assert user.http.get("/api/usage").json()["total"]["model_calls"] == spent["model_calls"] + 2

    shown = json.dumps([model.requests, [event.data for event in events]]) + upgraded.log
    for secret in (PASSWORD, SEED, COOKIE):
        assert secret not in shown
        assert upgraded.files_holding(secret) == []


def test_the_saved_login_signs_in(user):
    def account(**fields):
        return user.tool_text(user.new_session(**fields), "browser_navigate", url=f"{URL}/account")

    assert "Signed in, in mauve" in account(profile="shop")
    assert "Signed out, in undefined" in account()


def test_the_recording_replays_with_no_model(user, notes, model, shop):
    (recording,) = notes["answers"]["token"]["/api/recordings"]["items"]
    events = user.stream('order a "Teapot"', url=f"{URL}/order", replay=True)
    (replay,) = named(events, "replay")
    assert (replay["recording_id"], replay["steps"], replay["difference"]) == (
        recording["recording_id"],
        2,
        None,
    )
    assert events[-1].data["status"] == "completed"
    assert (shop.submissions, model.requests) == ([{"item": "Teapot"}], [])


def test_a_move_keeps_the_original_and_is_whole_or_nothing(bound_for_postgres, release):
    gateway = bound_for_postgres
    blob = next(file for file in (gateway.data_dir / "files").rglob("*") if file.is_file())
    intact = blob.read_bytes()
    blob.write_bytes(intact + b"rot")
    assert "is damaged" in gateway.command("migrate").stderr
    blob.write_bytes(intact)
    assert "read every row and file back" in gateway.command("migrate").stdout
    assert "never merges" in gateway.command("migrate").stderr
    assert (gateway.data_dir / "glovebox.db").read_bytes() == (release / "data/glovebox.db").read_bytes()
