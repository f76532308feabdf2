"""Reads tasks, and draws some of them."""

import itertools
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from .errors import Refusal

TASK_LIST = "real-tasks.json"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost")


@dataclass(frozen=True)
class Task:
    """Has a `folder` to serve and a `checker`, or else the `url` and `ports` of what is running."""

    app: str
    id: str
    words: str
    difficulty: str | None
    folder: Path | None = None
    checker: Path | None = None
    url: str | None = None
    ports: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.app}/{self.id}"


def read_entries(file: Path, *required: str) -> list[dict]:
    try:
        entries = json.loads(file.read_text())
    except ValueError as problem:
        raise Refusal(f"{file} is not JSON: {problem}") from problem
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Refusal(f"{file} must be a list of objects.")
    for number, entry in enumerate(entries, 1):
        for field in ("id", "instruction", *required):
            if not isinstance(entry.get(field), str):
                raise Refusal(f'Task {number} of {file} needs the string "{field}".')
        if "/" in entry["id"] or any(entry["id"] == other["id"] for other in entries[: number - 1]):
            raise Refusal(f"Task {number} of {file} needs an id of its own, with no slash.")
    return entries


def served_task(folder: Path, entry: dict) -> Task:
    checker = folder / entry["verify"]
    if not checker.is_file():
        raise Refusal(f"The checker {checker} is missing.")
    return Task(folder.name, entry["id"], entry["instruction"], entry.get("difficulty"), folder, checker)


def running_task(file: Path, entry: dict) -> Task:
    where, url, ports = f"Task {entry['id']} of {file}", entry["url"], entry.get("ports", [])
    try:
        parts = urlsplit(url)
        own_port = parts.port or 80
    except ValueError as problem:
        raise Refusal(f"{where} has a malformed URL: {problem}") from problem
    if parts.scheme != "http" or parts.hostname not in LOOPBACK_HOSTS:
        raise Refusal(f"{where} needs an http URL on {' or '.join(LOOPBACK_HOSTS)}.")
    if not isinstance(ports, list) or not all(type(port) is int and 0 < port < 65536 for port in ports):
        raise Refusal(f'{where} needs a list of port numbers in "ports".')
    words, difficulty = entry["instruction"], entry.get("difficulty")
    return Task(file.stem, entry["id"], words, difficulty, url=url, ports=(own_port, *ports))


def load(source: Path, apps: Sequence[str]) -> list[Task]:
    """The tasks of a JSON file, or of a folder's applications: those named, or else all."""
    if source.is_file():
        if apps:
            raise Refusal("--apps needs a folder of applications.")
        return [running_task(source, entry) for entry in read_entries(source, "url")]
    known = sorted(file.parent.name for file in source.glob(f"*/{TASK_LIST}"))
    if not known:
        raise Refusal(f"{source} is neither a file of tasks nor a folder with APP/{TASK_LIST}.")
    if unknown := set(apps) - set(known):
        raise Refusal(f"{source} has no {', '.join(sorted(unknown))}. It has {', '.join(known)}.")
    folders = [source.resolve() / app for app in sorted(set(apps) or known)]
    return [
        served_task(folder, entry)
        for folder in folders
        for entry in read_entries(folder / TASK_LIST, "verify")
    ]


def draw(tasks: Sequence[Task], count: int, seed: int) -> list[Task]:
    """Takes a random task from each application in turn."""
    if count > len(tasks):
        raise Refusal(f"--count is {count}, but only {len(tasks)} tasks fit.")
    by_app: dict[str, list[Task]] = {}
    for task in random.Random(seed).sample(tasks, len(tasks)):
        by_app.setdefault(task.app, []).append(task)
    rounds = itertools.zip_longest(*by_app.values())
    return [task for one_of_each in rounds for task in one_of_each if task][:count]
