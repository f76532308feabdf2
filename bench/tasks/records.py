"""A run's folder: its plan, and a log and an outcome for each arm and task."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .catalog import Task
from .errors import Refusal
from .replies import Call
from .rules import flags_for
from .site import Verdict

PICTURE_BYTES = 5000


@dataclass
class Outcome:
    arm: str
    task: str
    passed: bool | None = None
    reason: str = ""
    answer: str = ""
    replies: int = 0
    early_answers: int = 0  # 1 if the answer came in the reply of the last actions
    calls: int = 0
    failed_calls: int = 0
    pictures: int = 0
    bytes: int = 0  # with the first snapshot and the pictures
    first_snapshot_bytes: int = 0
    flags: list[str] = field(default_factory=list)
    usage: dict = field(default_factory=dict)  # the agent's tokens and cost


class Record:
    """Counts and logs one attempt."""

    def __init__(self, run: Path, arm: str, task: Task, snapshot: str, flags: list[str]) -> None:
        size = len(snapshot.encode())
        self.outcome = Outcome(arm, task.name, bytes=size, first_snapshot_bytes=size, flags=flags)
        self.stem = run / "records" / arm / task.name
        self.stem.parent.mkdir(parents=True, exist_ok=True)
        self.log("task", task.words)
        self.log("first snapshot", snapshot)

    def log(self, heading: str, text: str = "") -> None:
        with open(f"{self.stem}.log", "a") as file:
            file.write(f"=== {heading}\n{text}\n")

    def add_reply(self, text: str) -> None:
        self.outcome.replies += 1
        self.log(f"reply {self.outcome.replies}", text)

    def add_call(self, call: Call, text: str, failed: bool, pictures: int) -> None:
        self.outcome.calls += 1
        self.outcome.failed_calls += failed
        self.outcome.pictures += pictures
        self.outcome.bytes += len(text.encode()) + PICTURE_BYTES * pictures
        self.outcome.flags += flags_for(call)
        self.log(f"call {call.name}", json.dumps(call.arguments, ensure_ascii=False))
        self.log(f"{'failure' if failed else 'result'}, with {pictures} pictures", text)

    def finish(self, answer: str, verdict: Verdict) -> None:
        outcome = self.outcome
        outcome.answer, outcome.passed, outcome.reason = answer, verdict.passed, verdict.reason
        outcome.flags = list(dict.fromkeys(outcome.flags + verdict.flags))
        self.log(f"passed: {verdict.passed}", verdict.reason)
        Path(f"{self.stem}.json").write_text(json.dumps(asdict(outcome), indent=1))


def begin_run(run: Path, arms: Sequence[str], tasks: Sequence[Task]) -> None:
    if run.exists() and any(run.iterdir()):
        raise Refusal(f"{run} is not empty. Give --out a new folder.")
    run.mkdir(parents=True, exist_ok=True)
    (run / "plan.json").write_text(json.dumps({"arms": arms, "tasks": [t.name for t in tasks]}, indent=1))


def read_plan(run: Path) -> dict[str, list[str]]:
    if not (run / "plan.json").is_file():
        raise Refusal(f"{run} is not the folder of a run: it has no plan.json.")
    return json.loads((run / "plan.json").read_text())


def read_outcomes(run: Path) -> list[Outcome]:
    return [Outcome(**json.loads(file.read_text())) for file in sorted(run.glob("records/*/*/*.json"))]


def task_names(path: Path) -> list[str]:
    """Those of a run's folder, or of a file with one APP/ID on each line."""
    return read_plan(path)["tasks"] if path.is_dir() else path.read_text().split()
