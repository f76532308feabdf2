"""One solver's place: an arm, a list of tasks, and the attempt that is under way."""

import io
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from .arms import Arm
from .catalog import Task
from .errors import Refusal
from .records import Record
from .replies import FORMAT, parse_reply
from .rules import INTERFACE_ONLY, is_checked
from .site import Site, open_site
from .tools import Tools


@dataclass
class Attempt:
    site: Site
    tools: Tools
    record: Record
    resources: ExitStack


class Seat:
    def __init__(self, name: str, arm: Arm, tasks: Sequence[Task], run: Path, max_replies: int) -> None:
        self.name, self.arm, self.tasks, self.run, self.max_replies = name, arm, tasks, run, max_replies
        self.lock = threading.Lock()
        self.attempt: Attempt | None = None
        self.tasks_done = self.pictures_saved = 0

    @property
    def is_finished(self) -> bool:
        return self.tasks_done == len(self.tasks)

    def tools(self) -> str:
        with self.arm.browser(hosts=[]) as tools:
            return "\n\n".join([self.arm.prompt(), INTERFACE_ONLY, FORMAT, tools.describe()])

    def start(self) -> str:
        if self.is_finished:
            return "No tasks are left."
        task = self.tasks[self.tasks_done]
        if self.attempt:
            raise Refusal(f"This task is under way, until `done`: {task.words}")
        with ExitStack() as resources:
            site = resources.enter_context(open_site(task))
            tools = resources.enter_context(self.arm.browser(site.hosts))
            snapshot = tools.open_page(site.url)
            record = Record(self.run, self.arm.name, task, snapshot, site.seed_flags())
            self.attempt = Attempt(site, tools, record, resources.pop_all())
        return f"<page>\n{snapshot}\n</page>\nTask {self.tasks_done + 1} of {len(self.tasks)}: {task.words}"

    def call(self, reply: str) -> str:
        attempt = self.current_attempt()
        if attempt.record.outcome.replies + 1 >= self.max_replies:
            raise Refusal(f"A task has {self.max_replies} replies at most. Give the last with `done`.")
        calls = parse_reply(reply)
        attempt.record.add_reply(reply)
        lines = []
        for number, call in enumerate(calls, 1):
            if call.name == "task_done" and self.arm.has_task_done:
                if not is_checked(calls[: number - 1]):
                    lines.append(
                        "Not ended: nothing has checked the last action. Read its result, and then answer."
                    )
                    break
                attempt.record.outcome.early_answers = 1
                lines.append(self.finish(attempt, str(call.arguments.get("answer", ""))))
                break
            result = attempt.tools.call(call)
            attempt.record.add_call(call, result.text, result.failed, len(result.pictures))
            lines += [f"[{number}] {call.name}{' FAILED' if result.failed else ''}", result.text]
            for path in map(self.save_picture, result.pictures):
                attempt.record.log("picture", str(path))
                lines.append(f"Picture: {path}")
            if result.failed:
                lines += [f"Not run: {skipped.name}" for skipped in calls[number:]]
                break
        return "\n".join(lines)

    def done(self, answer: str) -> str:
        attempt = self.current_attempt()
        attempt.record.add_reply(answer)
        return self.finish(attempt, answer)

    def finish(self, attempt: Attempt, answer: str) -> str:
        attempt.record.finish(answer, attempt.site.judge())
        self.tasks_done += 1
        self.close()
        return "Recorded. " + ("No tasks are left." if self.is_finished else "`start` gives the next task.")

    def close(self) -> None:
        attempt, self.attempt = self.attempt, None
        if attempt:
            attempt.resources.close()

    def current_attempt(self) -> Attempt:
        if not self.attempt:
            raise Refusal("No task is under way. `start` gives the next one.")
        return self.attempt

    def save_picture(self, picture: bytes) -> Path:
        self.pictures_saved += 1
        path = self.run / "pictures" / f"{self.name}-{self.pictures_saved}.png"
        path.parent.mkdir(exist_ok=True)
        Image.open(io.BytesIO(picture)).save(path, compress_level=1)
        return path
