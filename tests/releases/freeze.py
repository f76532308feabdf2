"""Makes tests/releases/VERSION from a build: a data folder, what the API said of it, and the contract.

    PYTHONPATH=tests/e2e build/venv/bin/python tests/releases/freeze.py

TEST_BUILD_DIR names another build than build/release. A release's folder never changes afterwards.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import contract
from harness.gateway import BUILD, ROOT, USUAL_GRANTS, Gateway, named, take_until
from harness.model import Model, Reply, call, click, fill
from shop import HOST, PASSWORD, SEED, URL, Shop
from stored import answer_to, callers, history_in

SCRIPT = (
    "mkdir bin && printf '#!/bin/sh\\necho hello' >bin/greet && chmod 755 bin/greet && ln -s bin/greet link"
)


def make_keys(gateway):
    terms = {"allowed_domains": [HOST], "allowed_models": ["claude-sonnet-5-6"], "tier": "gold"}
    first = gateway.new_key([*USUAL_GRANTS, "shell"], name="shop", expires_at="2120-01-01T00:00:00Z", **terms)
    rotated = gateway.acting_as(gateway.http.post(f"/api/keys/{first.key_id}/rotate").json()["key"])
    revoked = gateway.new_key(name="revoked")
    gateway.http.delete(f"/api/keys/{revoked.key_id}").raise_for_status()
    gateway.new_key(["sandbox"], name="careful", confirm="risky")
    assert revoked.refusal("GET", "/api/me").startswith("401")
    return {
        "key": rotated.credential,
        "token": rotated.new_token("ada").credential,
        "before_rotation": first.credential,
        "revoked": revoked.credential,
    }


def make_session(user, model):
    signing_in = fill("Password", "{{PASSWORD}}"), fill("Code", "{{CODE}}"), click("Sign in")
    account = call("browser_navigate", url=f"{URL}/account")
    model.script(Reply("Signing in.", *signing_in), Reply(account, call("run_command", command=SCRIPT)))
    model.script("You are in, Zoë.")
    secrets = {"PASSWORD": {"value": PASSWORD, "domains": [HOST]}, "CODE": {"totp": SEED, "domains": [HOST]}}
    fields = {"profile": "shop", "instructions": "Call me Zoë.", "shell": True, "screenshots": True}
    session_id = user.run("sign in", "completed", url=URL, secrets=secrets, **fields)["session_id"]
    user.http.put(f"/api/sessions/{session_id}/files/in/bytes.bin", content=bytes(range(256)))

    with user.streaming("press Tab", session_id=session_id, confirm="all") as events:
        user.answer(take_until(events, "approval")[-1].data, True)
        take_until(events, "done")
    model.script("It says that you are signed in.")
    user.run("what does it say?", "completed", session_id=session_id, confirm="none")
    assert not any(result.get("is_error") for result in model.tool_results().values())
    return session_id


def make_recording(user, model):
    model.script(Reply(fill("Item", "Kettle"), click("Add to basket")), "Added.")
    done = user.run('order a "Kettle"', "completed", url=f"{URL}/order", replay=True)
    user.run("go to http://blocked.example/", "failed", session_id=done["session_id"])


def paths_to_read(gateway, user, session_id):
    session, events = f"/api/sessions/{session_id}", user.events(session_id)
    pictured = [one["call_id"] for one in named(events, "tool_result") if one.get("has_screenshot")]
    sandboxes = f"/api/sandboxes?session_id={session_id}"
    assert pictured
    return {
        "owner": ["/api/keys", "/api/usage", "/api/audit", sandboxes]
        + [f"/api/sandboxes/{one['sandbox_id']}" for one in gateway.http.get(sandboxes).json()["items"]],
        "key": ["/api/me", "/api/sessions?summary=true", "/api/profiles"],
        "token": ["/api/me", "/api/recordings", session, f"{session}/events?follow=false", f"{session}/files"]
        + [f"{session}/turns/{done['turn_id']}" for done in named(events, "done")]
        + [f"{session}/screenshots/{call_id}" for call_id in pictured]
        + [f"{session}/files/{path}" for path in ("in/bytes.bin", "bin/greet")],
    }


def make_data(scratch, release):
    with (
        Model() as model,
        Shop() as shop,
        Gateway(scratch, model=model, settings=shop.settings_for(model)) as gateway,
    ):
        credentials = make_keys(gateway)
        user = gateway.acting_as(credentials["token"])
        session_id = make_session(user, model)
        history = history_in(model.requests[-1])
        make_recording(user, model)
        assert (shop.sign_ins, model.rejections) == (1, [])
        gateway.restart()
        everyone = callers(gateway, credentials)
        answers = {
            who: {path: answer_to(everyone[who], path) for path in paths}
            for who, paths in paths_to_read(gateway, everyone["token"], session_id).items()
        }
    shutil.copytree(gateway.data_dir, release / "data", ignore=shutil.ignore_patterns("lock", "doors"))
    notes = {"credentials": credentials, "session_id": session_id, "history": history, "answers": answers}
    (release / "data.json").write_text(json.dumps(notes, indent=2, ensure_ascii=False) + "\n")


def main():
    version = subprocess.check_output([BUILD / "glovebox", "--version"], text=True).split()[-1]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        release = scratch / version
        make_data(scratch / "gateway", release)
        (release / "contract").mkdir()
        for name, facts in contract.observe(scratch).items():
            contract.write_section(release / "contract" / f"{name}.txt", facts)
        for file in filter(Path.is_file, release.rglob("*")):
            for path in (scratch, ROOT, BUILD, Path.home()):
                assert bytes(path) not in file.read_bytes(), f"{file} holds the path {path}"
        shutil.copytree(release, Path(__file__).parent / version)


if __name__ == "__main__":
    main()
