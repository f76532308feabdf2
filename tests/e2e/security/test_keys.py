"""Keys and tokens: making, narrowing, rotating, revoking and expiring them."""

import signal
import time

import jwt
import pytest

from harness.gateway import DEMO_URL, named, read_events, take_until
from harness.waiting import wait_until

GO = f"go to {DEMO_URL}"


def works(caller):
    return caller.http.get("/api/sessions").status_code == 200


def follow(caller, session_id):
    return caller.http.stream("GET", f"/api/sessions/{session_id}/events")


def test_a_key_is_shown_once_stored_as_a_hash_and_outlives_a_crash(own_gateway):
    with own_gateway() as gateway:
        key = gateway.new_key(name='Zoë\'s "app"', expires_at="2099-01-31T13:00:00+01:00")
        session_id = key.new_session()
        gateway.restart(signal.SIGKILL)
        (listed,) = gateway.items("/api/keys")
        assert (listed["name"], listed["expires_at"]) == ('Zoë\'s "app"', "2099-01-31T12:00:00.000Z")
        assert "key" not in listed
        assert gateway.acting_as(key.credential).session(session_id)["session_id"] == session_id
        assert gateway.items("/api/sessions") == []
        assert gateway.files_holding(key.credential) == []
        assert f"key_id={key.key_id}" in gateway.log


def test_revoking_ends_turns_streams_and_tokens_at_once(gateway, model):
    key = gateway.new_key()
    token = key.new_token("ada")
    reply = model.stall()
    with token.streaming("think") as events, follow(key, key.new_session()) as idle:
        session_id = take_until(events, "text")[0].data["session_id"]
        token.begin(GO, session_id=session_id)
        assert gateway.http.delete(f"/api/keys/{key.key_id}").status_code == 204
        (done,) = named(events, "done")
        assert list(read_events(idle)) == []
    assert (done["status"], done["error"]["code"]) == ("cancelled", "key_revoked")
    assert reply.abandoned.wait(30)
    assert not works(key)
    assert "revoked" in token.refusal("GET", "/api/sessions")
    assert gateway.log.count(f"turn ended session_id={session_id}") == 2


def test_rotating_keeps_sessions_spend_and_tokens(gateway, model):
    old = gateway.new_key()
    token = old.new_token("ada")
    model.script("Hello.")
    session_id = old.run("hi", "completed")["session_id"]
    spend = old.items("/api/usage")

    def rotate(**body):
        rotated = gateway.http.post(f"/api/keys/{old.key_id}/rotate", json=body).json()
        assert rotated["key_id"] == old.key_id
        return gateway.acting_as(rotated["key"])

    with follow(old, session_id) as stream:
        second = rotate(overlap_s=3600)
        assert works(old)
        third = rotate()
        assert named(read_events(stream), "done"), "it ends with the secret that opened it"
    assert [works(caller) for caller in (old, second, third, token)] == [False, False, True, True]
    assert third.items("/api/usage") == spend != []
    assert third.session(session_id)["status"] == "idle"


def test_a_key_and_an_overlap_expire(gateway):
    brief, rotated = gateway.new_key(ttl_s=0.2), gateway.new_key()
    gateway.http.post(f"/api/keys/{rotated.key_id}/rotate", json={"overlap_s": 0.2}).raise_for_status()
    wait_until(lambda: not works(brief) and not works(rotated), "both have expired")
    assert "expired" in brief.refusal("GET", "/api/sessions")


def test_a_tokens_expiry_ends_its_stream_and_not_its_turn(gateway, model):
    key = gateway.new_key()
    reply = model.stall()
    with key.new_token("ada", ttl_s=2).streaming("think") as events:
        seen = list(events)
    assert named(seen, "done") == []
    reply.release.set()
    assert key.new_token("ada").finish(seen[0].data)["status"] == "completed"


def test_a_request_cannot_widen_its_key(gateway, model, site):
    key = gateway.new_key(
        allowed_models=["claude-opus-5-6"], confirm="risky", allowed_domains=["127.0.0.1:1"]
    )
    for field, value in {
        "model": "claude-sonnet-5-6",
        "confirm": "none",
        "max_steps": 151,
        "timeout_s": 1801,
    }.items():
        assert key.refusal("POST", "/run", json={"intent": "hi", field: value}).startswith("403 not_granted")
    model.script("Hello.")
    session_id = key.run("hi", "completed", allowed_domains=["127.0.0.1"])["session_id"]
    assert model.requests[0]["model"] == "claude-opus-5-6"
    assert "browser_evaluate" not in [tool["name"] for tool in model.requests[0]["tools"]]
    assert '"evaluate"' in key.refusal("POST", f"/api/sessions/{session_id}/tools/browser_evaluate")
    error = key.run(f"go to {site.url}/form", "failed", session_id=session_id)["error"]
    assert "the key's allowed_domains" in error["message"]
    error = gateway.new_key(["intent", "sandbox"]).run(f"go to {site.url}/form", "failed")["error"]
    assert "private_network" in error["message"]
    assert site.visits == []


def test_an_admin_key_cannot_make_or_take_a_wider_key(gateway):
    admin, wide = gateway.new_key(["admin", "sandbox"], confirm="all"), gateway.new_key()
    assert admin.new_key(["sandbox"]).session(admin.new_session()).get("error")
    assert admin.items("/api/keys")[0]["confirm"] == "all"
    for terms in ({"grants": ["intent"]}, {"grants": [], "confirm": "none"}):
        assert admin.refusal("POST", "/api/keys", json={"name": "wider", **terms}).startswith("403")
    assert admin.refusal("POST", f"/api/keys/{wide.key_id}/rotate").startswith("403")
    assert admin.refusal("POST", "/api/keys/owner/rotate").startswith("409")


@pytest.mark.parametrize("grants", [["tokens"], ["admin"], ["evaluate"]])
def test_a_token_gets_no_more_than_its_key_and_never_makes_tokens(gateway, grants):
    key = gateway.new_key(["tokens", "admin", "sandbox"])
    assert key.refusal("POST", "/api/tokens", json={"subject": "a", "grants": grants}).startswith("403")
    assert key.new_token("a").refusal("POST", "/api/tokens", json={"subject": "b"}).startswith("403")


@pytest.mark.filterwarnings("ignore:The HMAC key")
def test_a_token_is_a_standard_jwt_and_no_other_passes(gateway):
    secret = gateway.read_secret("jwt_secret")
    token = gateway.new_key().new_token("ada", ttl_s=60).credential
    claims = jwt.decode(token, secret, ["HS256"], audience="glovebox")
    assert claims["sub"] == "ada"
    assert works(gateway.acting_as(jwt.encode(claims, secret)))
    forged = [
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, secret, "HS512"),
        jwt.encode(claims, secret[::-1]),
        token.rsplit(".", 1)[0] + ".",
        token + ".x",
        jwt.encode({name: value for name, value in claims.items() if name != "exp"}, secret),
        *(
            jwt.encode(claims | change, secret)
            for change in ({"aud": "other"}, {"exp": int(time.time()) - 1}, {"sub": ""}, {"grants": 7})
        ),
    ]
    assert [gateway.acting_as(one).http.get("/api/sessions").status_code for one in forged] == [401] * len(
        forged
    )


def test_an_idempotency_key_is_one_callers(gateway):
    key = gateway.new_key()
    body, headers = {"intent": GO}, {"Idempotency-Key": "same"}
    callers = [key, key.new_token("ada"), key.new_token("bob"), key.new_token("ada")]
    turns = [caller.http.post("/run", json=body, headers=headers).json()["turn_id"] for caller in callers]
    assert (len(set(turns)), turns[1]) == (3, turns[3])
    gateway.http.delete(f"/api/keys/{key.key_id}")
