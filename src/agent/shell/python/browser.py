"""A script's way to the browser. Each function only asks the gateway for a call."""

import _thread
import json
import os
from collections.abc import Callable, Iterable

TYPE_CHECKING = False  # importing `typing` would add to every start
if TYPE_CHECKING:
    from typing import Any

_MAX_ACTION_BYTES = 1_000_000
_POSITIONAL = {
    "click": ["target"],
    "dialog": ["accept", "text"],
    "drag": ["from", "to"],
    "evaluate": ["script"],
    "fill": ["fields"],
    "hover": ["target"],
    "navigate": ["url"],
    "pdf": ["path"],
    "press": ["keys"],
    "read": ["target"],
    "screenshot": ["target"],
    "scroll": ["direction", "target"],
    "snapshot": ["target"],
    "tabs": ["action"],
    "upload": ["target", "paths"],
    "wait": ["text"],
}

os.set_inheritable(3, False)
_answers = open(3, "rb")  # noqa: SIM115 - for the life of the process
_requests = open(3, "wb", closefd=False)  # noqa: SIM115
_one_at_a_time = _thread.allocate_lock()
_told: set[str] = set()


class Error(Exception):
    """An action failed, or was refused. Its text is the tool's."""


class Control(dict[str, object]):
    """What find() gives. Its members are both keys and attributes, and it may stand as a target."""

    def __getattr__(self, name: str) -> object:
        if name not in self:
            raise AttributeError(f"a control has {', '.join(self)}, and no {name!r}")
        return self[name]


def _plain(value: object) -> object:
    if isinstance(value, Control):
        return value["ref"]
    if isinstance(value, dict):
        return {name.removesuffix("_"): _plain(inner) for name, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _act(tool: str, arguments: dict[str, object]) -> "dict[str, Any]":
    asked = json.dumps(
        {"tool": "browser_" + tool, "arguments": _plain(arguments)}, ensure_ascii=False, allow_nan=False
    )
    if len(request := asked.encode()) > _MAX_ACTION_BYTES:
        raise Error("Not run: an action's arguments may be 1 MB at most.")
    with _one_at_a_time:
        _requests.write(request + b"\n")
        _requests.flush()
        answer: dict[str, Any] = json.loads(_answers.readline())
    if answer["is_error"]:
        raise Error(answer["text"])
    # What could not be read must not pass in silence, though the script sees only the data.
    if (notes := (answer["data"] or {}).get("notes")) and notes not in _told:
        _told.add(notes)
        print(f"(browser.{tool}: {notes})")
    return answer


def _function(tool: str) -> Callable[..., str]:
    def call(*values: object, **arguments: object) -> str:
        if len(values) > len(_POSITIONAL[tool]):
            raise TypeError(f"browser.{tool} takes its arguments by name, apart from {_POSITIONAL[tool]}")
        arguments.update(zip(_POSITIONAL[tool], values, strict=False))
        if isinstance(fields := arguments.get("fields"), dict):
            within = arguments.pop("within", None)
            arguments["fields"] = [
                {"target": name, "value": value, "within": within} for name, value in fields.items()
            ]
        return str(_act(tool, arguments)["text"])

    return call


globals().update({tool: _function(tool) for tool in _POSITIONAL})


def rows(target: object = None, within: object = None) -> list[list[str]]:
    """All rows of a table, grid or repeated list, header first."""
    found: list[list[str]] = []
    cursor = None
    while True:
        part = _act("rows", {"target": target, "within": within, "cursor": cursor})["data"]
        if cursor is None and part["header"] is not None:
            found.append(part["header"])
        found += part["rows"]
        if not (cursor := part["cursor"]):
            return found


def find(role: str | None = None, name: str | None = None, within: object = None) -> list[Control]:
    """The controls that have this role and name, in the page's order."""
    return [
        Control(one)
        for one in _act("find", {"role": role, "name": name, "within": within})["data"]["controls"]
    ]


def _csv_cell(value: object) -> object:
    """A spreadsheet program would run a text that starts like a formula. A signed number is none."""
    if not isinstance(value, str) or not value.lstrip().startswith(("=", "+", "-", "@")):
        return value
    is_number = value[0] in "+-" and not value[1:].strip("0123456789., %")
    return value if is_number else "'" + value


def save_rows(rows: Iterable[Iterable[object]], path: str) -> None:
    """Writes a .csv or .xlsx file, in which every text stays a text."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".csv", ".xlsx"):
        raise Error(
            "browser.save_rows writes a .csv or an .xlsx file. Give a path with one of those endings."
        )
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    if suffix == ".csv":
        import csv

        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([_csv_cell(value) for value in row] for row in rows)
        return
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(value: str) -> object:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([as_text(value) if isinstance(value, str) else value for value in row])
    book.save(path)
