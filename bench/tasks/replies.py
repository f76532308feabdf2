"""Reads a solver's reply: a JSON list of calls, and then any raw strings."""

import json
import re
from dataclasses import dataclass

from .errors import Refusal

FORMAT = """\
A reply is a JSON list of calls, which run in order and stop at the first failure:
[{"name": "TOOL", "arguments": {"ARGUMENT": "VALUE"}}, {"name": "TOOL", "arguments": {"ARGUMENT": "@@a"}}]
@@a
A string may be given raw, like this one, with no escapes. Write "@@NAME" in its place. After the list, put
a line @@NAME and then the text, which runs to the next such line or to the end."""
RAW_NAME = r"@@\w+"


@dataclass
class Call:
    name: str
    arguments: dict


def read_raw_strings(text: str) -> dict[str, str]:
    stray, *parts = re.split(rf"^({RAW_NAME})[ \t]*\n", text, flags=re.MULTILINE)
    if stray.strip():
        raise Refusal(f"Only raw strings may follow the list.\n{FORMAT}")
    names, bodies = parts[::2], parts[1::2]
    if len(set(names)) < len(names):
        raise Refusal("Two raw strings have the same name.")
    return {name: body.removesuffix("\n") for name, body in zip(names, bodies, strict=True)}


def with_raw_strings(value: object, raw: dict[str, str]) -> object:
    if isinstance(value, dict):
        return {key: with_raw_strings(inner, raw) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_raw_strings(inner, raw) for inner in value]
    if isinstance(value, str) and re.fullmatch(RAW_NAME, value):
        if value not in raw:
            raise Refusal(f"No line {value} follows the list.\n{FORMAT}")
        return raw[value]
    return value


def is_call(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and entry.keys() <= {"name", "arguments"}
        and isinstance(entry.get("name"), str)
        and isinstance(entry.get("arguments", {}), dict)
    )


def parse_reply(reply: str) -> list[Call]:
    reply = reply.lstrip()
    try:
        entries, end = json.JSONDecoder().raw_decode(reply)
    except ValueError as problem:
        raise Refusal(f"The reply does not start with JSON: {problem}\n{FORMAT}") from problem
    if not (isinstance(entries, list) and entries and all(map(is_call, entries))):
        raise Refusal(f"The reply is not a list of calls.\n{FORMAT}")
    raw = read_raw_strings(reply[end:])
    return [Call(entry["name"], with_raw_strings(entry.get("arguments", {}), raw)) for entry in entries]
