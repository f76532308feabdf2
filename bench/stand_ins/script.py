"""What a prompt tells the scripted model to do, and what the model's last reply says of it."""

import json
import re
import secrets
from dataclasses import asdict, dataclass, field
from typing import Self

SCRIPT_PATTERN = re.compile(r"Play this script: (\{.*?\}) Thanks\.")
TOKEN_PATTERN = re.compile(rb"@(\d+);")  # a token is the time at which it was written


@dataclass
class Script:
    tool_calls: int = 0
    tokens: int = 0
    token_gap_ms: float = 0
    token_padding: int = 0
    hangs: bool = False  # after the tokens, until the caller hangs up
    looks_for: str = ""  # words that the turn's own messages should hold
    name: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def prompt(self) -> str:
        return f"Play this script: {json.dumps(asdict(self))} Thanks."


@dataclass
class Report:
    """It travels as the end of the reply, so to hold one proves that the whole turn took place."""

    first_request_ns: int
    turns_in_history: int
    found_words: bool
    tool_gaps_ms: list[float] = field(default_factory=list)
    tool_errors: int = 0

    @property
    def text(self) -> str:
        return "Report: " + json.dumps(asdict(self))

    @classmethod
    def of(cls, script: Script, reply: str) -> Self:
        assert "Report: " in reply, reply
        report = cls(**json.loads(reply.rpartition("Report: ")[2]))
        assert report.found_words, f"the model was not shown {script.looks_for!r}"
        assert (len(report.tool_gaps_ms), report.tool_errors) == (script.tool_calls, 0), report
        return report
