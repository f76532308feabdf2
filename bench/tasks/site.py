"""The application of one attempt: where it is, and what its checker says."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .app_server import AppServer
from .catalog import LOOPBACK_HOSTS, Task
from .errors import Refusal

RUN_CHECKER = Path(__file__).with_name("run_checker.py")
SEED_STATE_WAIT_S = 20


@dataclass
class Verdict:
    passed: bool | None  # None for a task with no checker
    reason: str
    flags: list[str]


@dataclass
class Site:
    url: str
    hosts: list[str]  # all that the browser may reach, as HOST:PORT
    server: AppServer | None = None
    checker: Path | None = None

    def seed_flags(self) -> list[str]:
        """Call this once the page is open. A checker that passes by then proves nothing later."""
        if not self.server:
            return []
        if not self.server.has_state.wait(SEED_STATE_WAIT_S):
            raise Refusal("The application did not PUT its state to /api/state when it opened.")
        verdict = self.run_checker()
        return ["the checker passes on the untouched application"] if verdict.passed else verdict.flags

    def judge(self) -> Verdict:
        if not self.server:
            return Verdict(None, "The task has no checker.", [])
        self.server.wait_for_last_state()
        verdict = self.run_checker()
        verdict.flags += [f"the browser asked for {request}" for request in self.server.refused]
        return verdict

    def run_checker(self) -> Verdict:
        command = [sys.executable, "-I", "-B", RUN_CHECKER, self.checker, self.server.checker_url]
        ended = subprocess.run(command, env={}, capture_output=True, text=True, timeout=120)
        if ended.returncode:
            last_words = ended.stderr.strip().rpartition("\n")[2]
            return Verdict(False, ended.stderr, [f"the checker crashed: {last_words}"])
        return Verdict(*json.loads(ended.stdout.splitlines()[-1]), [])


@contextmanager
def open_site(task: Task) -> Iterator[Site]:
    if task.url:
        yield Site(task.url, [f"{host}:{port}" for host in LOOPBACK_HOSTS for port in task.ports])
        return
    with AppServer(task.folder) as server:
        yield Site(f"{server.url}/", [f"127.0.0.1:{server.port}"], server, task.checker)
