"""What the gateway answers with."""

from datetime import datetime
from typing import Any, Generic, Literal

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypeVar

Output = TypeVar("Output", default=Any)
RunStatus = Literal[
    "queued", "running", "waiting", "completed", "failed", "cancelled", "needs_person", "skipped"
]


class Model(BaseModel):
    """Keeps the members that it does not declare, so a newer gateway's are there too."""

    model_config = ConfigDict(extra="allow", defer_build=True)


class Usage(Model):
    model_calls: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float


class Failure(Model):
    code: str
    message: str


class Session(Model):
    session_id: str
    subject: str | None
    status: Literal["running", "idle"]
    has_sandbox: bool
    model: str
    engine: str
    browser: str
    profile: str | None
    instructions: str | None
    allowed_domains: list[str] | None
    confirm: Literal["none", "risky", "all"]
    secrets: list[str]
    last_event_id: int | None = None
    created_at: datetime
    updated_at: datetime


class ToolResult(Model):
    content: list[dict[str, Any]]
    is_error: bool = Field(alias="isError")
    structured_content: dict[str, Any] | None = Field(default=None, alias="structuredContent")

    @property
    def text(self) -> str:
        return "\n".join(part["text"] for part in self.content if part["type"] == "text")


class File(Model):
    path: str
    size: int
    sha256: str
    modified_at: datetime


class Approval(Model):
    """Waits for a yes: before an action of a turn, or before a step of the run `run_id`."""

    approval_id: str
    summary: str
    session_id: str | None
    turn_id: str | None
    run_id: str | None = None
    expires_at: datetime | None


class Question(Model):
    """With `secret`, the answer is a password or a code for `site`. Show that host to the user."""

    question_id: str
    text: str
    choices: list[str]
    session_id: str
    turn_id: str
    expires_at: datetime
    secret: str | None = None
    site: str | None = None
    takeover: bool = False
    takeover_url: str | None = None


class StepResult(Model):
    name: str
    turn_id: str
    text: str
    output: Any


class StepApproval(Model):
    approval_id: str
    summary: str


class Run(Model, Generic[Output]):
    run_id: str
    task: str
    version: int
    subject: str | None
    trigger: str
    batch_id: str | None
    row: int | None
    status: RunStatus
    session_id: str | None
    input: dict[str, Any] | None
    output: Output | None
    text: str
    files: list[str]
    error: Failure | None
    steps: list[StepResult]
    step: str | None
    may_have_acted: bool
    approval: StepApproval | None
    usage: Usage
    created_at: datetime
    ended_at: datetime | None


class Counts(Model):
    total: int
    queued: int
    running: int
    waiting: int
    completed: int
    failed: int
    cancelled: int
    needs_person: int


class Batch(Model):
    batch_id: str
    task: str
    version: int
    subject: str | None
    status: Literal["running", "completed", "failed", "cancelled"]
    counts: Counts
    concurrency: int
    max_cost_usd: float | None
    cost_usd: float
    error: Failure | None
    ignored_columns: list[str]
    retried: int | None = None
    created_at: datetime
    ended_at: datetime | None
