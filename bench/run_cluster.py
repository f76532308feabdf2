"""What a live session on Kubernetes costs the gateway. It runs under scripts/cluster."""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deploying import Outside
from driving import play
from footprint import anonymous_kib, cpu_ms, descriptor_count
from measures.capacity import occupy
from rig import describe_machine, spread, timed
from stand_ins.model import ScriptedModel
from stand_ins.script import Report, Script
from throwaway.cluster import Cluster

from harness.gateway import Gateway
from harness.site import Site

CONTEXT = "A line of notes that the model is sent with every call.\n" * 3600  # 200 kB, some 50,000 tokens
IDLE_S = 60
REQUESTS, TOKENS, STEPS, MEBIBYTES = 1000, 1000, 40, 200


def report_cpu(gateway: Gateway, name: str, count: int, work: Callable[[], object]) -> None:
    before = cpu_ms(gateway.process.pid)
    work()
    after = cpu_ms(gateway.process.pid)
    loop, others = ((late - early) / count for early, late in zip(before, after, strict=True))
    print(f"CPU for each {name}: {loop:.3f} ms in the event loop, {others:.3f} ms in other threads")


def stream_together(gateway: Gateway, sessions: list[str]) -> None:
    def stream(session_id: str) -> None:
        script = Script(tokens=TOKENS, token_gap_ms=20)
        done = gateway.stream(script.prompt, session_id=session_id)[-1]
        Report.of(script, done.data["text"])

    with ThreadPoolExecutor(len(sessions)) as clients:
        list(clients.map(stream, sessions))


def fetch(gateway: Gateway, session_id: str, path: str, times: int) -> None:
    script = f"""(async () => {{
      for (let n = 0; n < {times}; n++) await (await fetch("{path}?" + n)).arrayBuffer();
    }})()"""
    gateway.tool_text(session_id, "browser_evaluate", script=script)


def measure_work(gateway: Gateway, site: Site) -> None:
    site.pages |= {"/small": "a" * 1000, "/large": "a" * 10 * 2**20}
    session_id = play(gateway, Script(), url=f"{site.url}/form", context=CONTEXT)[0]
    works = {
        "model call and action, with a 200 kB history": (
            STEPS,
            lambda: play(gateway, Script(tool_calls=STEPS), session_id=session_id),
        ),
        "token of a lone stream": (TOKENS, lambda: stream_together(gateway, [session_id])),
        "connection of a page": (
            REQUESTS,
            lambda: [fetch(gateway, session_id, "/small", 100) for _ in range(REQUESTS // 100)],
        ),
        "MiB of a page": (MEBIBYTES, lambda: fetch(gateway, session_id, "/large", MEBIBYTES // 10)),
    }
    for name, (count, work) in works.items():
        report_cpu(gateway, name, count, work)
    assert len(site.visits_to("/small")) == REQUESTS
    assert len(site.visits_to("/large")) == MEBIBYTES // 10


def measure_sessions(gateway: Gateway, site: Site, count: int) -> None:
    pid, sessions, times = gateway.process.pid, [], []

    def open_session() -> None:
        milliseconds, played = timed(lambda: play(gateway, Script(), url=f"{site.url}/form"))
        sessions.append(played[0])
        times.append(milliseconds)

    def report(state: str) -> None:
        assert sum(one["has_sandbox"] for one in gateway.items("/api/sessions", limit=1000)) == count + 1
        memory, descriptors = anonymous_kib(pid) - before[0], descriptor_count(pid) - before[1]
        print(f"each session, {state}: {memory / count:.0f} KiB, {descriptors / count:.1f} descriptors")

    play(gateway, Script(), url=f"{site.url}/form")
    before = anonymous_kib(pid), descriptor_count(pid)
    print(f"the gateway, with one session: {before[0]} KiB, {before[1]} descriptors")
    report_cpu(gateway, "new Pod and its first turn", count, lambda: [open_session() for _ in range(count)])
    print(f"a first turn with no warm Pod: {spread(times)}")
    report_cpu(gateway, "second of an idle session", count * IDLE_S, lambda: time.sleep(IDLE_S))
    report("idle")
    report_cpu(gateway, "token when all stream", count * TOKENS, lambda: stream_together(gateway, sessions))
    for session_id in sessions:
        play(gateway, Script(), session_id=session_id, context=CONTEXT)
        occupy(gateway, session_id)
    report("in a model call with a 200 kB history")
    gateway.delete_sessions()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=40)
    count = parser.parse_args().sessions
    settings = {"sandbox.warm": 0, "sandbox.max": count + 1, "sandbox.idle_s": 3600}
    settings |= {"kubernetes.request_cpus": 0.01, "limits.timeout_s": 3600}
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        Site() as site,
        Outside(Cluster()).gateway(Path(folder), model, settings) as gateway,
    ):
        measure_sessions(gateway, site, count)
        measure_work(gateway, site)
    print(f"{describe_machine()}, {count} sessions")


if __name__ == "__main__":
    main()
