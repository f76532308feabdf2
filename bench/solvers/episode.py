"""All that a solver has: the tools, and their results read as lines."""

import json
import re
from dataclasses import dataclass

QUOTED = r'"(?:[^"\\]|\\.)*"'
LINE = re.compile(rf"[-+~> ]*([a-z]+)(?: ({QUOTED}))?(?: \[(e\d+)\])?(.*)")
SOLVERS = {}


def solves(*tasks):
    def register(solver):
        SOLVERS.update(dict.fromkeys(tasks, solver))
        return solver

    return register


@dataclass
class Line:
    role: str
    name: str
    ref: str | None
    details: str

    @property
    def quoted(self):
        """The strings after the name: a row's other cells, or a field's value and options."""
        return [json.loads(text) for text in re.findall(QUOTED, self.details)]

    def detail(self, key):
        found = re.search(rf"\b{key}=({QUOTED})", self.details)
        return json.loads(found[1]) if found else ""


class Lines(list):
    def __init__(self, result):
        found = (LINE.fullmatch(line) for line in result.splitlines() if not line.startswith("- "))
        super().__init__(Line(m[1], json.loads(m[2] or '""'), m[3], m[4]) for m in found if m)

    def all(self, role=None, name=None, hint=""):
        return [
            line
            for line in self
            if role in (None, line.role) and name in (None, line.name) and hint in line.detail("hint")
        ]

    def first(self, role=None, name=None, hint=""):
        return self.all(role, name, hint)[0]

    def after(self, line):
        rest = Lines("")
        rest.extend(self[next(at for at, other in enumerate(self) if other is line) + 1 :])
        return rest

    @property
    def text(self):
        return "\n".join(line.name for line in self)


class Episode:
    """A call that fails raises, and so ends the episode as given up."""

    def __init__(self, browser):
        self._browser = browser
        self.calls = []
        self.page = self.goal = None

    def start(self):
        self.click("START")
        self.page = self.look()
        self.goal = self.page[0].name

    def wants(self, pattern):
        """The pattern's group in the goal, or its groups."""
        groups = re.search(pattern, self.goal).groups()
        return groups[0] if len(groups) == 1 else groups

    def attempt(self, tool, **arguments):
        """Whether the call worked, and its text."""
        assert tool != "evaluate"
        result = self._browser.result(tool, **arguments)
        text = result["content"][0]["text"]
        self.calls.append(f"{tool} {arguments}\n{text}")
        return not result["isError"], text

    def call(self, tool, **arguments):
        worked, text = self.attempt(tool, **arguments)
        if not worked:
            raise RuntimeError(text)
        return text

    def look(self, **arguments):
        return Lines(self.call("snapshot", **arguments))

    def read(self, target):
        """A field's whole text."""
        return self.call("read", target=target.ref).split("\n> ", 1)[1].strip()[1:-1]

    def click(self, target):
        return Lines(self.call("click", target=_named(target)))

    def fill(self, *pairs):
        fields = [{"target": _named(target), "value": value} for target, value in pairs]
        return Lines(self.call("fill", fields=fields))

    def submit(self, *pairs):
        if pairs:
            self.fill(*pairs)
        self.click("Submit")

    def press(self, target, **keys_or_text):
        return Lines(self.call("press", target=_named(target), **keys_or_text))

    def drag(self, source, goal):
        return Lines(self.call("drag", **{"from": _named(source), "to": _named(goal)}))


def _named(target):
    return target.ref if isinstance(target, Line) else target
