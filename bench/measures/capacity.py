"""Fills a pool with live sessions, and then goes past its `max`: suspension, a bounded queue, 503."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from driving import FORM_TITLE, running_gateway
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import Report, Script
from stand_ins.tab import StandInTab
from table import Row, count_row

from harness.gateway import Gateway, take_until
from harness.sandboxes import sandbox_count
from harness.site import Site

Fields = dict[str, Any]

PAST_MAX = 2
QUEUE = 8


def live_sessions(gateway: Gateway) -> set[str]:
    return {one["session_id"] for one in gateway.items("/api/sessions", limit=1000) if one["has_sandbox"]}


def completes(gateway: Gateway, script: Script, turn: Fields) -> bool:
    while (done := gateway.finish(turn))["status"] == "running":
        pass
    if done["status"] != "completed":
        print(done, file=sys.stderr)
        return False
    Report.of(script, done["text"])
    return True


def play_together(gateway: Gateway, requests: list[Fields]) -> tuple[list[str], int]:
    """Begins all the turns before it waits for any. Gives their sessions, and how many turns failed."""
    scripts = [Script(tool_calls=2, tokens=20, token_gap_ms=10, looks_for=FORM_TITLE) for _ in requests]
    turns = [gateway.begin(one.prompt, **fields) for one, fields in zip(scripts, requests, strict=True)]
    failed = sum(not completes(gateway, *both) for both in zip(scripts, turns, strict=True))
    return [turn["session_id"] for turn in turns], failed


def occupy(gateway: Gateway, session_id: str) -> None:
    """Leaves the session in a model call that does not end."""
    with gateway.streaming(Script(tokens=1, hangs=True).prompt, session_id=session_id) as events:
        take_until(events, "text")


def suspends_longest_idle(gateway: Gateway, sessions: list[str], new_fields: Callable[[], Fields]) -> bool:
    longest_idle, others = sessions[:PAST_MAX], sessions[PAST_MAX:]
    failed = play_together(gateway, [{"session_id": one} for one in others])[1]
    newcomers, failed_new = play_together(gateway, [new_fields() for _ in longest_idle])
    right_ones_went = live_sessions(gateway) == {*others, *newcomers}
    failed_back = play_together(gateway, [{"session_id": one} for one in longest_idle])[1]
    return right_ones_went and failed + failed_new + failed_back == 0


def queue_rows(gateway: Gateway, kind: str, most: int, new_fields: Callable[[], Fields]) -> list[Row]:
    busy = live_sessions(gateway)
    for session_id in busy:
        occupy(gateway, session_id)
    queued = []
    while len(queued) <= QUEUE:
        script = Script(looks_for=FORM_TITLE)
        answer = gateway.http.post("/run", json={"intent": script.prompt, "wait_s": 0.1, **new_fields()})
        if answer.status_code != 202:
            break
        queued.append((script, answer.json()))
    is_refused = answer.status_code == 503 and "Retry-After" in answer.headers
    stayed_within_max = sandbox_count(gateway) == most
    for session_id in busy:
        gateway.http.post(f"/api/sessions/{session_id}/cancel").raise_for_status()
    served = sum(completes(gateway, *both) for both in queued)
    return [
        count_row(f"{kind}, all busy: queued, and later served", served, QUEUE),
        Row(
            f"{kind}, queue full: the answer",
            str(answer.status_code),
            target="503",
            met=is_refused and stayed_within_max,
        ),
    ]


def fill_and_pass(gateway: Gateway, kind: str, most: int, new_fields: Callable[[], Fields]) -> list[Row]:
    sessions, failed = play_together(gateway, [new_fields() for _ in range(most)])
    failed += play_together(gateway, [{"session_id": one} for one in sessions])[1]
    live = min(len(live_sessions(gateway)), sandbox_count(gateway))
    suspends = suspends_longest_idle(gateway, sessions, new_fields)
    return [
        count_row(f"{kind}: live at once", live, most),
        count_row(f"{kind}: failed turns, of {2 * most}", failed, 0),
        Row(
            f"{kind}, past max: longest idle suspended", "yes" if suspends else "no", "", "", "yes", suspends
        ),
        *queue_rows(gateway, kind, most, new_fields),
    ]


def measure(sizes: Sizes) -> list[Row]:
    settings = {
        "sandbox.warm": 0,
        "sandbox.max": sizes.browsers,
        "sandbox.max_tabs": sizes.tabs,
        "sandbox.queue": QUEUE,
    }
    with ScriptedModel() as model:
        with Site() as site, running_gateway(model, settings) as gateway:
            rows = fill_and_pass(gateway, "Browsers", sizes.browsers, lambda: {"url": f"{site.url}/form"})
        with running_gateway(model, settings) as gateway, ExitStack() as tabs:

            def in_new_tab() -> Fields:
                return {"browser": tabs.enter_context(StandInTab(gateway)).browser_id}

            return rows + fill_and_pass(gateway, "Stand-in tabs", sizes.tabs, in_new_tab)
