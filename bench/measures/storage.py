"""A gateway with a full store beside one whose store is all but empty."""

import os
import shutil
import time
from collections.abc import Callable
from functools import partial

from cloning import fill_with_copies
from driving import FORM_TITLE, new_session_ms, play, running_gateway, settle, time_to_model
from raw_http import kept_alive
from sampling import elapsed_ms, turn_about, wait_until_quiet
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import Script
from table import Row, medians_row

from harness.gateway import Gateway
from harness.site import Site

EVENTS_A_SESSION = 100
PAGE = 100


def write_session(gateway: Gateway, url: str) -> str:
    session_id, _ = play(gateway, Script(), url=url)
    while len(gateway.events(session_id)) < EVENTS_A_SESSION:
        play(gateway, Script(tool_calls=1, tokens=20), session_id=session_id)
    gateway.suspend(session_id)
    return session_id


def start_ms(gateway: Gateway) -> float:
    wait_until_quiet()
    began_ns = time.monotonic_ns()
    gateway.spawn()
    line = gateway.process.stdout.readline()
    ready_ns = time.monotonic_ns()
    assert line.startswith("listening on"), gateway.log
    gateway.stop()
    return elapsed_ms(began_ns, ready_ns)


def resume_ms(gateway: Gateway, session_id: str) -> float:
    milliseconds, _, report = time_to_model(gateway, Script(looks_for=FORM_TITLE), session_id=session_id)
    assert report.turns_in_history > 1
    gateway.suspend(session_id)
    return milliseconds


def list_ms(gateway: Gateway) -> float:
    with kept_alive(gateway.url) as connection:
        settle(gateway)
        listing = connection.exchange("GET", f"/api/sessions?limit={PAGE}")
    assert len(listing.body["items"]) == PAGE
    return elapsed_ms(listing.sent_ns, listing.answered_ns)


def measure(sizes: Sizes) -> list[Row]:
    with (
        ScriptedModel() as model,
        Site() as site,
        running_gateway(model) as empty,
        running_gateway(model) as full,
    ):
        session_id = write_session(empty, f"{site.url}/form")
        empty.stop()
        full.stop()
        shutil.rmtree(full.data_dir)
        shutil.copytree(empty.data_dir, full.data_dir)
        events = fill_with_copies(full.data_dir / "glovebox.db", sizes.stored_sessions)
        os.sync()  # or the kernel would be writing during the samples

        def row(name: str, take: Callable[[Gateway], float], baseline: str = "empty store") -> Row:
            def take_and_refill(gateway: Gateway) -> float:
                milliseconds = take(gateway)
                if gateway.process.returncode is None:
                    settle(gateway)  # or its pool would refill during the other gateway's sample
                return milliseconds

            ours, theirs = turn_about(sizes, partial(take_and_refill, full), partial(take_and_refill, empty))
            return medians_row(f"Full store: {name}", ours, baseline, theirs, 2)

        rows = [
            Row("Full store: sessions, events", f"{sizes.stored_sessions:,}, {events:,}"),
            row("start of the gateway", start_ms),
        ]
        empty.start()
        full.start()
        newest_copy = full.items("/api/sessions", limit=1)[0]["session_id"]
        assert newest_copy != session_id
        assert len(full.events(newest_copy)) * sizes.stored_sessions == events
        rows += [row("new session", new_session_ms), row("resume", partial(resume_ms, session_id=session_id))]
        # Both must give the same answer, so the small store now gets one page of sessions.
        for _ in range(PAGE - 1):
            empty.new_session()
        return [*rows, row(f"list {PAGE} sessions", list_ms, f"store of {PAGE}")]
