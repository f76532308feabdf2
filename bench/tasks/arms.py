"""The two sets of tools. Each `browser` is a fresh one, which is kept to the given hosts."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from anyio.from_thread import BlockingPortal
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from rig import CHROMIUM

from harness.gateway import OWNER_KEY, ROOT, Gateway

from .catalog import LOOPBACK_HOSTS
from .tools import CALL_LIMIT_S, Tools, connect

SYSTEM_PROMPT = ROOT / "src/agent/engine/system_prompt.txt"
HIDDEN_GLOVEBOX_TOOLS = ("new_session", "run_intent", "wait_for_result", "run_command", "browser_evaluate")
IDLE_LIMIT_S = 3600  # the same as Playwright MCP's


@contextmanager
def start_gateway(settings: dict | None = None, environment: dict | None = None) -> Iterator[Gateway]:
    usual = {"sandbox.warm": 0, "sandbox.idle_s": IDLE_LIMIT_S, "egress.allow_private": LOOPBACK_HOSTS}
    with (
        tempfile.TemporaryDirectory() as folder,
        Gateway(folder, settings=usual | (settings or {}), environment=environment) as gateway,
    ):
        yield gateway


@contextmanager
def new_session(gateway: Gateway, hosts: Sequence[str], **fields: object) -> Iterator[str]:
    session_id = gateway.new_session(allowed_domains=hosts, **fields)
    try:
        yield session_id
    finally:
        gateway.http.delete(f"/api/sessions/{session_id}")


@dataclass
class GloveboxArm:
    portal: BlockingPortal
    gateway: Gateway
    name = "glovebox"
    has_task_done = True

    def prompt(self) -> str:
        return (
            f"{SYSTEM_PROMPT.read_text()}\nHere, `done` with the reason stands for task_failed, and there "
            "is no note or ask_user. Your session is made, and no call needs an idempotency_key. "
            'The call {"name": "task_done", "arguments": {"answer": "…"}} ends the task, with no `done`.'
        )

    @contextmanager
    def browser(self, hosts: Sequence[str]) -> Iterator[Tools]:
        headers = {"Authorization": f"Bearer {OWNER_KEY}"}
        http = httpx2.AsyncClient(headers=headers, timeout=CALL_LIMIT_S, trust_env=False)
        with (
            new_session(self.gateway, hosts) as session_id,
            self.portal.wrap_async_context_manager(http),
            connect(
                self.portal,
                streamable_http_client(f"{self.gateway.url}/mcp", http_client=http),
                hidden_tools=HIDDEN_GLOVEBOX_TOOLS,
                fixed_arguments={"session_id": session_id},
            ) as tools,
        ):
            yield tools


@dataclass
class PlaywrightArm:
    portal: BlockingPortal
    name = "playwright"
    has_task_done = False

    def prompt(self) -> str:
        return (
            "You do what the user asks in a real web browser, through the tools. Each task comes with a "
            "snapshot of the page, so act on it at once. When the steps are plain, put them all in one "
            "reply. Say that something is done only when a result shows it. The files that results link to "
            "are out of your reach: to see the page, call a tool, with no `filename`."
        )

    @contextmanager
    def browser(self, hosts: Sequence[str]) -> Iterator[Tools]:
        arguments = ["-m", "playwright", "mcp", "--headless", "--isolated", "--executable-path", CHROMIUM]
        arguments += ["--viewport-size", "1280x720"]
        arguments += ["--allowed-origins", ";".join(f"http://{host}" for host in hosts)]
        if os.geteuid() == 0:
            arguments.append("--no-sandbox")  # Chromium has none for root
        with tempfile.TemporaryDirectory() as home:
            server = StdioServerParameters(
                command=sys.executable, args=arguments, env={"HOME": home, "TZ": "UTC"}, cwd=Path(home)
            )
            with connect(self.portal, server) as tools:
                yield tools


Arm = GloveboxArm | PlaywrightArm
