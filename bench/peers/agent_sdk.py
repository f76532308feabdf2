"""The Claude Agent SDK, in a process with a cleared environment and a HOME of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Self

from stand_ins.model import ScriptedModel
from stand_ins.script import Report, Script

SDK_NAME = "Agent SDK"


class AgentSdk:
    def __init__(self, model: ScriptedModel) -> None:
        self.model = model

    def __enter__(self) -> Self:
        self.home = tempfile.TemporaryDirectory()
        environment = {
            "HOME": self.home.name,
            "TMPDIR": self.home.name,
            "XDG_RUNTIME_DIR": self.home.name,
            "PATH": "/usr/bin:/bin",
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": self.model.key,
            # These keep it on loopback, and spare it work that Glovebox does not do either.
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK": "1",
        }
        self.process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("agent_sdk_host.py")],
            cwd=self.home.name,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate(json.dumps({"do": "close"}) + "\n")
        self.home.cleanup()

    def _order(self, do: str, **details: object) -> dict[str, Any]:
        print(
            json.dumps({"do": do, "model": self.model.name, **details}), file=self.process.stdin, flush=True
        )
        line = self.process.stdout.readline()
        assert line, "the SDK's process ended"
        return json.loads(line)

    def query(self, script: Script, resume: str | None = None) -> tuple[int, Report]:
        """When `query()` was called, and the model's report. It has a tool only if the script calls one."""
        answer = self._order("query", prompt=script.prompt, has_tool=script.tool_calls > 0, resume=resume)
        return answer["began_ns"], Report.of(script, answer["text"])

    def open_session(self, scripts: list[Script]) -> str:
        """Plays a turn for each script in a session that stays live, and returns its id."""
        has_tool = any(script.tool_calls for script in scripts)
        answer = self._order("open", prompts=[script.prompt for script in scripts], has_tool=has_tool)
        for script, text in zip(scripts, answer["texts"], strict=True):
            Report.of(script, text)
        return answer["session_id"]

    def close_sessions(self) -> None:
        self._order("close")
