"""One caller's token delay while another does the heaviest things that a caller can."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles

from driving import play, running_gateway, settle
from footprint import peak_kib
from raw_http import Connection
from sizes import Sizes
from stand_ins.model import ScriptedModel
from stand_ins.script import TOKEN_PATTERN, Script
from table import Row, figure

from harness.gateway import Gateway

PAGE = "- link Some words of a page [ref=e12]\n" * 1300  # 50 kB
SECRETS = {
    f"secret_{at}": {"value": f"made-up-value-{at:02}", "domains": ["example.com"]} for at in range(32)
}
REPETITIVE_SECRETS = {
    f"secret_{at}": {"value": "a" * (300 + at) + "b", "domains": ["example.com"]} for at in range(32)
}
PATTERNS = {
    f"field_{at}": {"type": "string", "pattern": f"^([a-z]{{1,300}}-{at}){{1,100}}$"} for at in range(64)
}


def p99_during(gateway: Gateway, session_id: str, work: Callable[[], object]) -> float:
    """Of the tokens that were on their way at some time of the work, in milliseconds."""
    script = Script(tokens=100_000, token_gap_ms=5)
    tokens: list[tuple[int, int]] = []

    def timed() -> tuple[int, int]:
        began_ns = time.monotonic_ns()
        work()
        return began_ns, time.monotonic_ns()

    with Connection(gateway.url) as connection, ThreadPoolExecutor(1) as thread:
        connection.send("POST", "/stream", {"intent": script.prompt, "session_id": session_id})
        working = None
        while not (working and working.done() and tokens[-1][0] > working.result()[1] + 20e6):
            read_ns, piece = connection.receive()
            tokens += [(int(written), read_ns) for written in TOKEN_PATTERN.findall(piece)]
            if not working and len(tokens) > 10:
                working = thread.submit(timed)
    gateway.http.post(f"/api/sessions/{session_id}/cancel").raise_for_status()
    began_ns, _ = working.result()
    delays = [(read - written) / 1e6 for written, read in tokens if read > began_ns]
    return quantiles(delays, n=100, method="inclusive")[98]


def fill_history(gateway: Gateway, session_id: str, megabytes: int) -> None:
    """Adds turns of 50 kB, as both events and journal, and then a compaction."""
    with gateway.open_database() as db:
        key, last = db.execute(
            "SELECT key, max(events.id) FROM sessions JOIN events ON session = key WHERE session_id = ?",
            [session_id],
        ).fetchone()
        content = [{"type": "text", "text": PAGE}]
        entries = [{"kind": "message", "role": role, "content": content} for role in ("user", "assistant")]
        entries = [*entries * (megabytes * 10), {"kind": "compact", "content": content}]
        db.execute("BEGIN")
        for at, entry in enumerate(entries, last + 1):
            db.execute(
                "INSERT INTO journal VALUES (NULL, ?, 'turn_old', ?, '', ?)",
                [key, entry["kind"], json.dumps(entry)],
            )
            db.execute(
                "INSERT INTO events VALUES (?, ?, 'turn_old', 'text', ?)",
                [key, at, json.dumps({"delta": PAGE})],
            )
        db.execute("COMMIT")


def measure(_: Sizes) -> list[Row]:
    with ScriptedModel() as model, running_gateway(model, {"sandbox.warm": 0}) as gateway:
        other = gateway.new_key(["intent", "sandbox"])
        large, long = (play(other, Script())[0] for _ in range(2))
        gateway.stop()
        fill_history(gateway, large, 66)  # which is 131 MB with its events
        fill_history(gateway, long, 56)
        gateway.start()
        other = gateway.acting_as(other.credential)
        victim, _ = play(gateway, Script())
        added_kib = []

        def wake() -> None:
            peak_kib(gateway.process.pid)
            before = peak_kib(gateway.process.pid)
            play(other, Script(), session_id=long)
            added_kib.append(peak_kib(gateway.process.pid) - before)

        def submit(text: str, **fields: object) -> None:
            other.run(Script().prompt + text, **fields)

        cases = {
            "deletes a session of 131 MB": lambda: other.http.delete(
                f"/api/sessions/{large}"
            ).raise_for_status(),
            "wakes a history of 56 MB": wake,
            "has 32 secrets masked in 850 kB": lambda: submit(PAGE * 17, secrets=SECRETS),
            "has them masked in a repetitive 21 kB": lambda: submit("a" * 21_000, secrets=REPETITIVE_SECRETS),
            "sends a schema of 64 patterns": lambda: submit(
                "", output_schema={"type": "object", "properties": PATTERNS}, max_steps=1
            ),
        }
        settle(gateway, live_sessions=1)
        quiet = p99_during(gateway, victim, lambda: time.sleep(2))
        most = max(3 * quiet, 50)
        rows = []
        for name, work in cases.items():
            delay = p99_during(gateway, victim, work)
            cells = figure(delay, "ms"), figure(quiet, "ms, quiet"), "", f"<= {most:.0f} ms"
            rows.append(Row(f"Token delay, p99, while another caller {name}", *cells, delay <= most))
    return [
        *rows,
        Row("Gateway memory to wake that history, at its peak", figure(added_kib[0] / 1024, "MiB")),
    ]
