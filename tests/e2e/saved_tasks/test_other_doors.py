"""Tasks from the command line and over MCP."""

import asyncio
import json

from computer.command_line import CommandLine
from computer.mcp_clients import connected
from harness.manual import examples
from saved_tasks.driving import NAME


def test_the_manuals_commands(owner, tmp_path):
    glovebox = CommandLine(owner.caller, tmp_path)
    glovebox.environment["GLOVEBOX_KEY"] = owner.caller.credential
    task = {"parameters": NAME, "steps": [owner.step()], "rows_per_session": 10}
    (tmp_path / "sign-up.json").write_text(json.dumps(task), "utf-8-sig")
    (tmp_path / "people.csv").write_text("Name\nBo\nCy\n")
    for line in examples("tasks.md", "sh")[0].splitlines():
        glovebox(*line.split()[1:])
    assert sorted(owner.names) == ["Ada", "Bo", "Cy"]
    assert (tmp_path / "results.csv").read_text().count('"completed"') == 2
    assert json.loads(glovebox("tasks", "get", "sign-up")[0]) == task
    assert "completed" in glovebox("runs")[0]
    assert "[------" in glovebox.on_terminal("batches", "start", "sign-up", "people.csv")
    assert "nmae" in glovebox("tasks", "run", "sign-up", "nmae=Di", status=2)[1]


def test_a_callers_tasks_are_its_tools(owner, gateway):
    owner.put(owner.step(approval=True), description="Signs a guest up.")

    async def work():
        async with connected(gateway.new_key(), "auto") as stranger:
            assert not [tool for tool in (await stranger.list_tools()).tools if tool.name.startswith("task_")]
        async with connected(owner.caller, "auto") as client:
            (tool,) = [tool for tool in (await client.list_tools()).tools if tool.name == "task_sign-up"]
            assert (tool.description, tool.input_schema["required"]) == ("Signs a guest up.", ["name"])
            run = (await client.call_tool(tool.name, {"name": "Ada"})).structured_content
            owner.caller.answer(run["approval"], True)
            return await client.call_tool("wait_for_result", {"run_id": run["run_id"]})

    assert asyncio.run(work()).structured_content["status"] == "completed"
    assert owner.names == ["Ada"]
