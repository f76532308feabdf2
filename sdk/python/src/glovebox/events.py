"""A stream's events, to tell apart with `match` or `isinstance`."""

from datetime import datetime
from typing import Any, Generic, Literal

from .models import Failure, Model, Output, Usage


class Event(Model):
    id: int  # 1, 2, 3… within its session
    turn_id: str


class Timed(Event):
    time: datetime


class Start(Timed):
    session_id: str
    intent: str
    url: str | None = None
    tool: str | None = None


class Queued(Timed):
    position: int


class Text(Event):
    delta: str


class Say(Timed):
    text: str


class ToolCall(Timed):
    call_id: str
    name: str
    input: Any
    parent_call_id: str | None = None


class ToolResult(Timed):
    call_id: str
    is_error: bool
    text: str
    has_screenshot: bool = False
    parent_call_id: str | None = None


class Approval(Timed):
    approval_id: str
    call_id: str
    summary: str
    expires_at: datetime


class ApprovalResolved(Timed):
    approval_id: str
    approved: bool
    reason: str


class Question(Timed):
    question_id: str
    call_id: str
    text: str
    choices: list[str]
    expires_at: datetime
    secret: str | None = None
    site: str | None = None
    takeover: bool = False
    takeover_url: str | None = None


class QuestionResolved(Timed):
    question_id: str
    answered: bool
    reason: str


class Retry(Timed):
    """The model is asked again. Drop the text of the reply that was cut off."""

    attempt: int
    reason: str


class Resumed(Timed):
    attempt: int
    reason: str


class Takeover(Timed):
    """A person has the browser."""


class TakeoverEnded(Timed):
    reason: str


class Replay(Timed):
    recording_id: str
    steps: int
    difference: str | None


class AskedQuestion(Model):
    text: str
    choices: list[str]
    secret: str | None = None
    site: str | None = None
    takeover: bool = False


class Done(Timed, Generic[Output]):
    session_id: str
    status: Literal["completed", "failed", "limit", "cancelled"]
    text: str
    output: Output
    files: list[str]
    error: Failure | None
    usage: Usage
    model: str | None
    question: AskedQuestion | None = None
    unpriced_models: list[str] = []


BY_NAME: dict[str, type[Event]] = {
    "start": Start,
    "queued": Queued,
    "text": Text,
    "say": Say,
    "tool_call": ToolCall,
    "tool_result": ToolResult,
    "approval": Approval,
    "approval_resolved": ApprovalResolved,
    "question": Question,
    "question_resolved": QuestionResolved,
    "retry": Retry,
    "resumed": Resumed,
    "takeover": Takeover,
    "takeover_ended": TakeoverEnded,
    "replay": Replay,
    "done": Done,
}
