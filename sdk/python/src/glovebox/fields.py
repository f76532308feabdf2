"""What the gateway is sent. These are plain dicts and keyword arguments, under the API's own names."""

from typing import Any, Literal, Required

from typing_extensions import TypedDict


class Secret(TypedDict, total=False):
    domains: Required[list[str]]
    value: str
    totp: str


class Viewport(TypedDict):
    width: int
    height: int


class Geolocation(TypedDict):
    latitude: float
    longitude: float


class Webhook(TypedDict, total=False):
    url: Required[str]
    secret: str


class SessionFields(TypedDict, total=False):
    model: str
    effort: str
    allowed_domains: list[str]
    confirm: Literal["none", "risky", "all"]
    secrets: dict[str, Secret]
    browser: str
    engine: Literal["native", "claude-code", "codex"]
    profile: str
    shell: bool
    script: bool
    display: Literal["headless", "full"]
    locale: str
    time_zone: str
    viewport: Viewport
    geolocation: Geolocation
    proxy: str
    instructions: str


class TurnFields(TypedDict, total=False):
    url: str
    context: str
    voice: bool
    max_steps: int
    timeout_s: float
    max_cost_usd: float
    output_schema: dict[str, Any]
    direct: bool
    replay: bool
    screenshots: bool
    interactive: bool


class IntentFields(SessionFields, TurnFields, total=False):
    session_id: str
    interrupt: bool
    webhook: Webhook


class Step(TurnFields, total=False):
    intent: Required[str]
    name: str
    retries: int
    approval: bool | str


class Schedule(TypedDict, total=False):
    cron: Required[str]
    time_zone: str
    input: dict[str, Any]
    missed: Literal["run", "skip"]
    overlap: Literal["skip", "run"]


class Task(SessionFields, total=False):
    steps: Required[list[Step]]
    parameters: dict[str, Any]
    description: str
    schedule: Schedule
    webhook: Webhook
    rows_per_session: int
    # The gateway sets these, and passes over them when they come back.
    name: str
    version: int
    subject: str | None
    created_at: str
    updated_at: str
    next_run_at: str | None
    missing_secrets: list[str]
