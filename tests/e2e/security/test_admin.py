"""An admin sees and ends every key's sessions, and reads none."""

import json

from harness.gateway import DEMO_URL


def test_an_admin_lists_cancels_and_deletes_but_does_not_read(gateway, model):
    admin, user = gateway.new_key(["admin"]), gateway.new_key()
    model.script("A walrus.")
    session_id = user.run("name a private animal", "completed", url=DEMO_URL)["session_id"]
    stalled = model.stall()
    turns = [user.begin(intent, session_id=session_id) for intent in ("think on", "and then some")]
    assert stalled.reached_fault.wait(30)

    (listed,) = admin.items("/api/admin/sessions", key_id=user.key_id)
    assert (listed["session_id"], listed["status"], listed["cost_usd"] > 0) == (session_id, "running", True)
    assert not [word for word in ("walrus", "animal", "demo") if word in json.dumps(listed)]
    for part in ("", "/events", "/files"):
        assert admin.refusal("GET", f"/api/sessions/{session_id}{part}")[:3] in ("403", "404")

    path = f"/api/admin/sessions/{session_id}"
    assert admin.http.post(f"{path}/cancel").json()["cancelled"] == 2
    assert [user.finish(turn)["status"] for turn in turns] == ["cancelled"] * 2

    gateway.http.delete(f"/api/keys/{user.key_id}").raise_for_status()
    assert len(admin.items("/api/admin/sessions", key_id=user.key_id)) == 1
    assert admin.http.delete(path).status_code == 204
    assert admin.items("/api/admin/sessions", key_id=user.key_id) == []
