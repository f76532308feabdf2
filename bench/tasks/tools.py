"""An MCP server's tools, for callers that are not asynchronous."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import mcp
from anyio.from_thread import BlockingPortal

from .errors import Refusal
from .replies import Call

CALL_LIMIT_S = 300


@dataclass
class Result:
    text: str
    failed: bool
    pictures: list[bytes] = field(default_factory=list)


@dataclass
class Tools:
    portal: BlockingPortal
    client: mcp.Client
    hidden_tools: tuple[str, ...] = ()
    fixed_arguments: dict = field(default_factory=dict)  # sent with every call, and not shown

    def describe(self) -> str:
        lines = [self.client.instructions or "", "Tools:"]
        for tool in self.portal.call(self.client.list_tools).tools:
            if tool.name not in self.hidden_tools:
                properties = tool.input_schema.get("properties", {})
                shown = {name: rule for name, rule in properties.items() if name not in self.fixed_arguments}
                schema = json.dumps(tool.input_schema | {"properties": shown}, ensure_ascii=False)
                lines.append(f"{tool.name}: {tool.description}\n{schema}")
        return "\n\n".join(lines).strip()

    def call(self, call: Call) -> Result:
        if call.name in self.hidden_tools:
            return Result(f"There is no tool {call.name}.", failed=True)
        arguments = call.arguments | self.fixed_arguments
        try:
            result = self.portal.call(self.client.call_tool, call.name, arguments, CALL_LIMIT_S)
        except mcp.MCPError as problem:
            return Result(str(problem), failed=True)
        text = "\n".join(block.text for block in result.content if block.type == "text")
        pictures = [base64.b64decode(block.data) for block in result.content if block.type == "image"]
        return Result(text, bool(result.is_error), pictures)

    def open_page(self, url: str) -> str:
        """Returns the page's snapshot. Both arms have these two tools."""
        for call in Call("browser_navigate", {"url": url}), Call("browser_snapshot", {}):
            result = self.call(call)
            if result.failed:
                raise Refusal(f"The task's page did not open: {result.text}")
        return result.text


@contextmanager
def connect(portal: BlockingPortal, transport: object, **options: object) -> Iterator[Tools]:
    connection = portal.wrap_async_context_manager(mcp.Client(transport))
    client = connection.__enter__()
    try:
        yield Tools(portal, client, **options)
    finally:
        # The client is not told of the caller's exception, which it would wrap in a group.
        connection.__exit__(None, None, None)
