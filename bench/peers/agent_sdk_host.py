"""A program built on the Claude Agent SDK. It takes an order a line, and answers each with a line."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import claude_agent_sdk as sdk

# Without this one the SDK would look for another on the machine.
BUNDLED_CLI = Path(sdk.__file__).parent / "_bundled/claude"


@sdk.tool("nothing", "Does nothing.", {})
async def nothing(_: dict[str, Any]) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": "Done."}]}


def options_for(order: dict[str, Any]) -> sdk.ClaudeAgentOptions:
    servers = {"bench": sdk.create_sdk_mcp_server("bench", tools=[nothing])} if order["has_tool"] else {}
    return sdk.ClaudeAgentOptions(
        cli_path=BUNDLED_CLI,
        model=order["model"],
        system_prompt="Do as the user asks.",
        tools=[],
        setting_sources=[],
        mcp_servers=servers,
        allowed_tools=["mcp__bench__nothing"],
        permission_mode="dontAsk",
        resume=order.get("resume"),
    )


async def outcome_of(messages: AsyncIterator[sdk.Message]) -> dict[str, Any]:
    (result,) = [message async for message in messages if isinstance(message, sdk.ResultMessage)]
    assert not result.is_error, result
    return {"session_id": result.session_id, "text": result.result}


async def serve() -> None:
    live: list[sdk.ClaudeSDKClient] = []
    while line := await asyncio.to_thread(sys.stdin.readline):
        order, answer = json.loads(line), {}
        if order["do"] == "query":
            options = options_for(order)
            began_ns = time.monotonic_ns()
            answer = await outcome_of(sdk.query(prompt=order["prompt"], options=options))
            answer["began_ns"] = began_ns
        elif order["do"] == "open":
            live.append(client := sdk.ClaudeSDKClient(options_for(order)))
            await client.connect()
            answer["texts"] = []
            for prompt in order["prompts"]:
                await client.query(prompt)
                answer |= await outcome_of(client.receive_response())
                answer["texts"].append(answer["text"])
        else:
            while live:
                await live.pop().disconnect()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    asyncio.run(serve())
