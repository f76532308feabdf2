"""Glovebox's whole agent on the tasks, through /run, with a provider that the user names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from harness.gateway import Gateway

from .arms import GloveboxArm, new_session, start_gateway
from .catalog import Task
from .errors import Refusal
from .records import Record
from .replies import Call
from .rules import INTERFACE_ONLY
from .site import open_site

ARM = "agent"
PRICE_KINDS = ("input", "output", "cache_read", "cache_write")
PROVIDER_FAULTS = ("no_model_key", "model_unauthorized", "model_unavailable")
TURN_LIMIT_S = 1800


@dataclass
class Provider:
    api: str
    url: str
    model: str
    prices: Sequence[float]
    key: str = field(repr=False)

    def settings(self) -> dict:
        model = self.model if self.api == "anthropic" else f"{self.api}/{self.model}"
        return {
            "model.default": model,
            f"providers.{self.api}.api": self.api,
            f"providers.{self.api}.url": self.url,
            **{f'prices."{model}".{kind}': usd for kind, usd in zip(PRICE_KINDS, self.prices, strict=False)},
        }

    def environment(self) -> dict[str, str]:
        return {f"GLOVEBOX_SECRET_{self.api.upper()}_API_KEY": self.key}


def record_calls(gateway: Gateway, session_id: str, record: Record) -> None:
    calls = {}
    for event in gateway.events(session_id):
        data = event.data
        if event.name == "tool_call":
            calls[data["call_id"]] = Call(data["name"], data["input"])
        elif event.name == "tool_result":
            pictures = int(data.get("has_screenshot", False))
            record.add_call(calls[data["call_id"]], data["text"], data["is_error"], pictures)


def attempt(run: Path, arm: GloveboxArm, task: Task) -> None:
    gateway = arm.gateway
    # No event holds the agent's first snapshot, so it is measured in a browser of its own.
    with open_site(task) as site, arm.browser(site.hosts) as tools:
        record = Record(run, ARM, task, tools.open_page(site.url), site.seed_flags())
    with open_site(task) as site, new_session(gateway, site.hosts, instructions=INTERFACE_ONLY) as session_id:
        turn = gateway.begin(task.words, session_id=session_id, url=site.url, direct=False)
        while (done := gateway.finish(turn))["status"] == "running":
            pass
        record_calls(gateway, session_id, record)
        error = done.get("error") or {}
        if error.get("code") in PROVIDER_FAULTS:
            raise Refusal(f"The run stops at {task.name}: {error['message']}")
        record.outcome.replies, record.outcome.usage = done["usage"]["model_calls"], done["usage"]
        if error:
            record.outcome.flags.append(f"the turn ended with {error['code']}: {error['message']}")
        record.log("answer", done["text"])
        record.finish(done["text"], site.judge())


def run_agent(run: Path, tasks: Sequence[Task], provider: Provider, max_replies: int) -> None:
    settings = provider.settings() | {"limits.max_steps": max_replies, "limits.timeout_s": TURN_LIMIT_S}
    with start_blocking_portal() as portal, start_gateway(settings, provider.environment()) as gateway:
        for number, task in enumerate(tasks, 1):
            print(f"Task {number} of {len(tasks)}: {task.name}", flush=True)
            attempt(run, GloveboxArm(portal, gateway), task)
