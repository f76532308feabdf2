"""Rate limits, quotas and budgets."""

import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from harness.gateway import DEMO_URL, OWNER_KEY, USUAL_GRANTS
from harness.model import Failure, Reply, call
from harness.waiting import wait_until

# Input is free and a token of output costs a thousandth of a dollar, so a call reserves $1 and costs $0.04.
PRICES = {f"prices.claude-sonnet-5-6.{kind}": 0 for kind in ("input", "cache_read", "cache_write")}
PRICES |= {"prices.claude-sonnet-5-6.output": 1000, "model.max_tokens": 1000}


def at_once(count, function):
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(function, range(count)))


def total(caller):
    return caller.http.get("/api/usage").json()["total"]


def test_requests_a_minute_are_exact_for_a_subject_inside_its_key(own_gateway):
    with own_gateway(
        settings={"tiers.app.requests_per_minute": 32, "tiers.user.requests_per_minute": 20}
    ) as gateway:
        key = gateway.new_key(tier="app")
        ada, bob = key.new_token("ada", tier="user"), key.new_token("bob", tier="user")
        assert Counter(at_once(50, lambda _: ada.http.get("/api/sessions").status_code)) == {200: 20, 429: 30}
        assert Counter(at_once(50, lambda _: bob.http.get("/api/sessions").status_code)) == {200: 10, 429: 40}
        assert "[tiers.app] requests_per_minute" in bob.refusal("GET", "/api/sessions")
        assert 1 <= int(bob.http.get("/api/sessions").headers["Retry-After"]) <= 60
        assert {entry["subject"] for entry in gateway.items("/api/audit", kind="limit_hit")} == {"ada", "bob"}


def poll(caller, times):
    """How many of the requests got through."""
    return [caller.http.get("/api/me").status_code for _ in range(times)].count(200)


def test_one_users_polling_leaves_the_rest_of_the_rate_to_the_others(own_gateway):
    with own_gateway(settings={"limits.requests_per_minute": 42}) as gateway:
        key = gateway.new_key()
        ada, bob = key.new_token("ada"), key.new_token("bob")
        assert poll(ada, 60) == 20
        assert "their share of the key's 42" in ada.refusal("GET", "/api/me")
        assert 1 <= int(ada.http.get("/api/me").headers["Retry-After"]) <= 60
        assert (poll(bob, 60), poll(key.new_token("cyd"), 3), poll(key, 60)) == (10, 3, 6)


def test_a_spent_rate_still_lets_users_stop_their_work_and_the_app_issue_tokens(own_gateway, model):
    with own_gateway(settings={"tiers.app.requests_per_minute": 20}) as gateway:
        key, unwanted = gateway.new_key([*USUAL_GRANTS, "admin"], tier="app"), gateway.new_key()
        ada, bob = key.new_token("ada"), key.new_token("bob")
        reply = model.stall()
        turn = bob.begin("think")
        assert reply.reached_fault.wait(60)
        assert (poll(key, 30), poll(bob, 1)) == (17, 0)

        in_vain = [ada.http.post("/api/sessions/none/cancel").status_code for _ in range(30)]
        assert Counter(in_vain) == {404: 10, 429: 20}, "the reserve is shared too"
        path = f"/api/sessions/{turn['session_id']}"
        assert bob.http.post(f"{path}/cancel").is_success
        assert "status=cancelled" in gateway.wait_for_log("turn ended")
        assert bob.http.post("/api/approvals/none", json={"approve": False}).status_code == 404
        assert bob.http.delete(path).status_code == 204
        assert key.http.delete(f"/api/keys/{unwanted.key_id}").status_code == 204
        issued = [key.http.post("/api/tokens", json={"subject": "cyd"}).status_code for _ in range(10)]
        assert Counter(issued) == {201: 6, 429: 4}


def test_one_user_cannot_hold_all_of_a_keys_streams(own_gateway):
    with own_gateway(settings={"limits.max_streams": 4}) as gateway, ExitStack() as held:
        key = gateway.new_key()

        def open_streams(user):
            path = f"/api/sessions/{user.new_session()}/events"
            return [held.enter_context(user.http.stream("GET", path)).status_code for _ in range(4)].count(
                200
            )

        assert [open_streams(key.new_token(name)) for name in ("ada", "bob", "cyd", "dan")] == [2, 1, 1, 0]


def test_sessions_at_work_are_limited_exactly(own_gateway, model):
    with own_gateway(settings={"tiers.small.max_sessions": 2}) as gateway:
        key = gateway.new_key(tier="small")
        stalls = [model.stall(), model.stall()]
        answers = at_once(10, lambda _: key.http.post("/run", json={"intent": "think", "wait_s": 0}))
        assert Counter(answer.status_code for answer in answers) == {202: 2, 429: 8}
        assert len(key.items("/api/sessions")) == 2
        for stall in stalls:
            stall.release.set()
        assert {key.finish(a.json())["status"] for a in answers if a.status_code == 202} == {"completed"}
        key.run(f"go to {DEMO_URL}", "completed")


def test_streams_are_limited_and_given_back(own_gateway):
    with own_gateway(settings={"tiers.small.max_streams": 1}) as gateway:
        key = gateway.new_key(tier="small")
        path = f"/api/sessions/{key.new_session()}/events"
        with key.http.stream("GET", path):
            assert key.refusal("POST", "/stream", json={"intent": "hi"}).startswith("429 quota_exceeded")
            assert len(key.items("/api/sessions")) == 1
        wait_until(
            lambda: key.http.get(path, params={"follow": "false"}).status_code == 200, "the slot is free"
        )


def test_parallel_turns_cannot_overspend_and_the_spend_survives_a_crash(own_gateway, model):
    with own_gateway(settings=PRICES | {"tiers.small.usd_per_day": 1.1}) as gateway:
        key = gateway.new_key(tier="small")
        first = model.stall()
        model.script(*["Hello."] * 4)
        turns = [key.new_token(f"user{number}").begin("hi") for number in range(5)]
        assert first.reached_fault.wait(60)
        wait_until(lambda: gateway.log.count("sandbox attached") == 5, "all five have a sandbox")
        assert len(model.requests) == 1
        first.release.set()
        ends = [key.finish(turn) for turn in turns]
        assert Counter(end["error"] and end["error"]["code"] for end in ends) == {
            None: 3,
            "quota_exceeded": 2,
        }
        assert total(key)["cost_usd"] == pytest.approx(0.12)
        assert len(key.items("/api/usage")) == 3

        gateway.restart(signal.SIGKILL)
        key = gateway.acting_as(key.credential)
        refused = key.http.post("/run", json={"intent": "hi"})
        assert (refused.status_code, refused.json()["error"]["code"]) == (429, "quota_exceeded")
        assert 0 < int(refused.headers["Retry-After"]) <= 86400
        assert not key.tool(key.new_session(), "browser_snapshot")["isError"]


def test_a_call_that_a_crash_cuts_counts_for_all_that_it_might_cost(own_gateway, model):
    with own_gateway(settings=PRICES | {"limits.usd_per_month": 1.5}) as gateway:
        reply = model.stall()
        turn = gateway.begin("hi")
        assert reply.reached_fault.wait(60)
        gateway.restart(signal.SIGKILL)
        assert gateway.finish(turn)["status"] != "completed"
        assert total(gateway)["cost_usd"] + total(gateway)["unconfirmed_usd"] == pytest.approx(1)
        assert "usd_per_month" in gateway.refusal("POST", "/run", json={"intent": "hi"})
        assert len(model.requests) == 1


@pytest.mark.parametrize("cut", ["by the provider", "by a cancel"])
def test_a_call_that_is_cut_counts_for_what_it_can_have_used(own_gateway, model, cut):
    settings = PRICES | {"model.max_tokens": 128000, "model.max_retries": 0}
    with own_gateway(settings=settings) as gateway:
        model.script(reply := Reply("x" * 700, fault="cut" if cut == "by the provider" else "stall"))
        began = time.monotonic()
        with gateway.streaming("hi") as events:
            session_id = next(events).data["session_id"]
            shown = 0
            while shown < 700:
                shown += len(next(events).data["delta"])
            assert reply.reached_fault.wait(60)
            if cut == "by a cancel":
                gateway.http.post(f"/api/sessions/{session_id}/cancel")
            assert list(events)[-1].data["status"] != "completed"
        spent = wait_until(
            lambda: total(gateway)["unconfirmed_usd"] and total(gateway), "the call is settled"
        )
        hidden = (time.monotonic() - began + 1) * 500
        assert 700 + 500 <= spent["output_tokens"] + spent["unconfirmed_tokens"] <= 750 + hidden
        assert spent["unconfirmed_usd"] == pytest.approx(spent["unconfirmed_tokens"] / 1000)


def test_twenty_interruptions_leave_room_in_a_small_budget(own_gateway, model):
    with own_gateway(settings={"limits.usd_per_day": 2}) as gateway:
        session_id = gateway.new_session()
        for _ in range(20):
            reply = model.stall()
            gateway.begin("tell me", session_id=session_id, interrupt=True, voice=True)
            assert reply.reached_fault.wait(60)
        model.script("Hello.")
        gateway.run("hi", "completed", session_id=session_id, interrupt=True)


def test_a_long_prompt_is_priced_by_its_tier(own_gateway, model):
    tier = {
        f"prices.claude-sonnet-5-6.above.20000.{kind}": 0 for kind in ("input", "cache_read", "cache_write")
    }
    with own_gateway(
        settings=PRICES | tier | {"prices.claude-sonnet-5-6.above.20000.output": 5000}
    ) as gateway:
        model.script("Short.", "Long.")
        costs = [gateway.run("hi", context=context)["usage"]["cost_usd"] for context in ("", "word " * 20000)]
        assert costs == pytest.approx([0.04, 0.2])


def test_a_call_that_the_provider_refuses_costs_nothing(own_gateway, model):
    with own_gateway(settings=PRICES | {"limits.usd_per_day": 1}) as gateway:
        in_stream = Reply(fault="overloaded_error", is_early=True)
        model.script(Failure(529, "overloaded_error"), in_stream, in_stream, "Hello.")
        done = gateway.run("hi", "completed")
        assert (done["usage"]["model_calls"], done["usage"]["cost_usd"]) == (1, pytest.approx(0.04))
        overloads = 'glovebox_model_calls_total{model="claude-sonnet-5-6",status="529"} 3'
        assert overloads in gateway.http.get("/metrics").text
        assert total(gateway) == done["usage"] | {"unconfirmed_tokens": 0, "unconfirmed_usd": 0}


def test_max_cost_usd_lowers_max_tokens_and_then_ends_the_turn(own_gateway, model):
    with own_gateway(settings=PRICES | {"model.max_tokens": 16000}) as gateway:
        model.script(
            Reply(call("browser_snapshot")), Reply(call("browser_snapshot")), Reply("Cut", stop="max_tokens")
        )
        done = gateway.run("look", "limit", max_cost_usd=1.1)
        assert done["error"]["code"] == "max_cost_usd"
        assert [request["max_tokens"] for request in model.requests] == pytest.approx([1100, 1060], abs=1)
        assert gateway.run("look", "limit", max_cost_usd=2)["error"]["code"] == "max_cost_usd"


def test_tokens_are_limited_and_a_model_with_no_price_cannot_dodge_dollars(own_gateway, model):
    with own_gateway(settings={"tiers.few.tokens_per_day": 5000, "tiers.paid.usd_per_day": 100}) as gateway:
        assert "tokens_per_day" in gateway.new_key(tier="few").refusal("POST", "/run", json={"intent": "hi"})
        unpriced = {"intent": "hi", "model": "claude-unknown"}
        assert "no price" in gateway.new_key(tier="paid").refusal("POST", "/run", json=unpriced)
        assert "no price" in gateway.run(**unpriced, max_cost_usd=1)["error"]["message"]
        assert model.requests == []


@pytest.mark.parametrize("trusted", [[], ["127.0.0.0/8"]], ids=["direct", "behind a proxy"])
def test_failed_sign_ins_are_limited_by_address(own_gateway, trusted):
    settings = {"limits.failed_sign_ins_per_minute": 5, "server.trusted_proxies": trusted}
    with own_gateway(settings=settings) as gateway:
        key = gateway.new_key()

        def status(credential, forwarded):
            caller = gateway.acting_as(credential, **{"X-Forwarded-For": forwarded})
            return caller.http.get("/api/sessions").status_code

        guesses = at_once(12, lambda number: status(f"guess{number}", f"192.0.2.{number}, 198.51.100.7"))
        assert Counter(guesses) == {401: 5, 429: 7}
        assert status("guess", "198.51.100.8") == (401 if trusted else 429)
        assert status(key.credential, "198.51.100.7") == 200
        assert status(OWNER_KEY, "198.51.100.7") == (429 if trusted else 200), "only where it has been before"
        addresses = {entry["address"] for entry in gateway.items("/api/audit", kind="sign_in_failed")}
        assert addresses == ({"198.51.100.7", "198.51.100.8"} if trusted else {"127.0.0.1"})
