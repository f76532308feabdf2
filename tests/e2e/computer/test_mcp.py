"""/mcp, with the official client in both styles, the Claude Code CLI, and plain HTTP."""

import asyncio
import base64
import json
import subprocess
import tomllib

from mcp.types import ElicitResult

from computer.mcp_clients import META, REVISION, STATELESS, both_styles, call_tool, connected, post
from extension.wire import greet
from harness.gateway import BUILD, DEMO_URL, OWNER_KEY, named
from harness.manual import examples
from harness.model import Reply, call, click, fill
from harness.waiting import wait_until


def initialize(caller, revision="2025-06-18"):
    params = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    response = caller.http.post(
        "/mcp", json={"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}
    )
    return response.json()["result"]["protocolVersion"], {
        "Mcp-Session-Id": response.headers["Mcp-Session-Id"]
    }


@both_styles
def test_the_official_client_drives_a_form_a_command_and_a_file(gateway, site, style):
    async def work():
        async with connected(gateway, style) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["read_file"].annotations.read_only_hint
            assert not tools["run_command"].annotations
            await client.call_tool("browser_navigate", {"url": f"{site.url}/form"})
            await client.call_tool("browser_fill", {"fields": [{"target": "Name", "value": "Ada"}]})
            assert "Thanks" in (await client.call_tool("browser_click", {"target": "Submit"})).content[0].text
            picture = (await client.call_tool("browser_screenshot")).content[1]
            assert (picture.mime_type, base64.b64decode(picture.data)[:2]) == ("image/jpeg", b"\xff\xd8")
            await client.call_tool("write_file", {"path": "in", "content": "abc"})
            ran = await client.call_tool("run_command", {"command": "tr a-z A-Z <in | tee out"})
            assert ran.structured_content["stdout"] == "ABC"
            assert (await client.call_tool("read_file", {"path": "out"})).content[0].text == "ABC"
            assert (
                await client.call_tool("read_file", {"path": "out", "session_id": gateway.new_session()})
            ).is_error
            return ran.meta["glovebox/session_id"]

    session_id = asyncio.run(work())
    assert site.submissions == [{"name": "Ada", "colour": "Red"}]
    assert gateway.http.get(f"/api/sessions/{session_id}/files/out").content == b"ABC"


@both_styles
def test_run_intent_reports_progress_and_its_outcome(gateway, model, style):
    model.script(Reply(fill("Name", "Ada")), "Filled.", Reply(call("task_failed", reason="No such item.")))
    steps = []

    async def note(progress, _total, message):
        steps.append((progress, message))

    async def work():
        async with connected(gateway, style) as client:
            first = await client.call_tool(
                "run_intent", {"intent": "sign up", "url": DEMO_URL}, progress_callback=note
            )
            return first, await client.call_tool("run_intent", {"intent": "buy it"})

    first, second = asyncio.run(work())
    assert (first.is_error, first.structured_content["text"]) == (False, "Filled.")
    assert [message.split()[0] for _, message in steps] == ["Started.", "browser_fill", "Filled"]
    assert steps == sorted(steps)
    assert second.is_error
    assert "No such item." in second.content[0].text
    assert first.structured_content["session_id"] == second.structured_content["session_id"]


@both_styles
def test_an_approval_is_elicited(gateway, style):
    answers = [
        ("decline", None),
        ("cancel", None),
        ("accept", {"approve": False}),
        ("accept", {"approve": True}),
    ]
    asked = []

    async def answer(_context, params):
        asked.append(params.message)
        action, content = answers[len(asked) - 1]
        return ElicitResult(action=action, content=content)

    async def work():
        async with connected(
            gateway.new_key(["sandbox", "shell"], confirm="risky"), style, elicitation_callback=answer
        ) as client:
            return [await client.call_tool("run_command", {"command": "echo x >>n; cat n"}) for _ in answers]

    results = asyncio.run(work())
    assert [result.is_error for result in results] == [True, True, True, False]
    assert results[-1].structured_content["stdout"] == "x\n"
    assert all("echo x >>n" in message for message in asked)


@both_styles
def test_questions_are_elicited_and_a_script_runs(gateway, model, style):
    questions = [
        call("ask_user", question="Which?", choices=["Red", "Green"]),
        call("ask_user", question="Why?"),
    ]
    model.script(*map(Reply, questions), "Done.")

    async def answer(_context, params):
        if params.message == "Why?":
            return ElicitResult(action="decline")
        return ElicitResult(
            action="accept", content={"answer": params.requested_schema["properties"]["answer"]["enum"][1]}
        )

    async def work():
        async with connected(gateway, style, elicitation_callback=answer) as client:
            assert not (await client.call_tool("run_intent", {"intent": "choose", "url": DEMO_URL})).is_error
            return await client.call_tool("run_script", {"script": "print(browser.fill({'Name': 'Ada'}))"})

    assert asyncio.run(work()).structured_content["stdout"].startswith('Filled textbox "Name"')
    assert model.result_text(questions[0]) == 'The user answered: "Green"'
    assert "declined" in model.result_text(questions[1])


@both_styles
def test_without_elicitation_an_approval_waits_for_its_route(gateway, style):
    session_id = gateway.new_session(confirm="risky")

    async def approve(*_):
        gateway.answer(gateway.items("/api/approvals")[0], True)

    async def work():
        async with connected(gateway, style) as client:
            arguments = {"command": "echo ran", "session_id": session_id}
            return await client.call_tool("run_command", arguments, progress_callback=approve)

    assert asyncio.run(work()).structured_content["stdout"] == "ran\n"


@both_styles
def test_a_cancelled_call_cancels_its_turn(gateway, model, style):
    session_id, reply = gateway.new_session(), model.stall()

    async def work():
        async with connected(gateway, style) as client:
            running = asyncio.create_task(
                client.call_tool("run_intent", {"intent": "hi", "session_id": session_id})
            )
            assert await asyncio.to_thread(reply.reached_fault.wait, 30)
            running.cancel()
            return await asyncio.to_thread(
                wait_until, lambda: named(gateway.events(session_id), "done"), "it ends"
            )

    assert asyncio.run(work())[0]["status"] == "cancelled"


def test_claude_code_drives_a_form_a_command_and_a_file(gateway, model, site, tmp_path):
    environment = {
        "HOME": str(tmp_path),
        "PATH": f"{BUILD}:/usr/bin:/bin",
        "URL": gateway.url,
        "KEY": OWNER_KEY,
    }
    environment |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": model.key, "DISABLE_TELEMETRY": "1"}
    environment |= {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1",
    }
    reading = call("read_file", path="out")
    model.script(
        Reply(call("browser_navigate", url=f"{site.url}/form"), fill("Name", "Ada"), click("Submit")),
        Reply(call("run_command", command="echo $((6 * 7))th >out")),
        Reply(reading),
        "All done.",
    )
    script = (
        examples("mcp.md", "sh")[0]
        + "claude -p --tools= --allowedTools='mcp__glovebox__*' --model=claude-sonnet-5-6 hi"
    )
    ran = subprocess.run(
        ["bash", "-ec", script],
        env=environment,
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ran.stdout.endswith("All done.\n"), ran
    assert site.submissions == [{"name": "Ada", "colour": "Red"}]
    assert "42th" in model.result_text(reading)
    # These are between the CLI and its own model: it tries beta features, and does without them.
    model.rejections.clear()


def test_the_manuals_python_example_runs(gateway, monkeypatch, capsys):
    monkeypatch.setattr("os.environ", {"URL": gateway.url, "KEY": OWNER_KEY})
    exec(examples("mcp.md", "python")[0], {})
    assert capsys.readouterr().out == "42\n\n"


def test_the_manuals_one_setting_opens_a_server_on_localhost(own_gateway, site):
    setting = tomllib.loads(examples("mcp.md", "toml")[-1].replace("3000", str(site.port)))["egress"]
    with own_gateway(settings={f"egress.{name}": value for name, value in setting.items()}) as gateway:
        url = f"localhost:{site.port}/form"
        assert "Sign up" in call_tool(gateway, "browser_navigate", url=url)["content"][0]["text"]
        assert "Sign up" in call_tool(gateway, "run_command", command=f"curl -s {url}")["content"][0]["text"]


def test_the_list_has_what_the_grants_allow(gateway):
    def names(*grants, path="/mcp"):
        tools = post(gateway.new_key(grants), "tools/list", path=path).json()["result"]["tools"]
        apart = [tool["name"] for tool in tools if "session_id" not in tool["inputSchema"]["properties"]]
        assert apart == ["new_session"]
        return {tool["name"] for tool in tools}

    least = names("sandbox")
    assert len(least) == 16
    assert names("sandbox", "intent", "evaluate") - least == {
        "run_intent",
        "wait_for_result",
        "browser_evaluate",
    }
    assert names("sandbox", "files") - least == {"read_file", "write_file"}
    assert names("sandbox", "shell") - least == {"read_file", "write_file", "run_command", "run_script"}
    assert names("tab", "evaluate", path="/mcp?browser=any") == least
    refused = post(
        gateway.new_key(["sandbox"]), "tools/call", {"name": "run_command", "arguments": {"command": "id"}}
    )
    assert refused.json()["error"]["code"] == -32602


def test_the_models_tools_take_8_kb_at_most(gateway, model):
    model.script("Hello.")
    gateway.run("hi", shell=True)
    assert len(json.dumps(model.requests[0]["tools"], separators=(",", ":"))) <= 8000


def test_default_sessions_are_apart_and_outlive_a_restart(own_gateway):
    def session_of(headers):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read_file"}}
        return gateway.http.post("/mcp", json=message, headers=headers).json()["result"]["_meta"][
            "glovebox/session_id"
        ]

    with own_gateway() as gateway:
        one, two = initialize(gateway)[1], initialize(gateway)[1]
        call_tool(gateway, "write_file", path="a", content="kept")
        sessions = [session_of(one), session_of(two)]
        gateway.restart()
        assert [session_of(one), session_of(two)] == sessions
        assert len(set(sessions)) == 2
        assert call_tool(gateway, "read_file", path="a")["content"][0]["text"] == "kept"
        other = gateway.new_key()
        assert call_tool(other, "read_file", path="a")["isError"]
        assert (
            "no session"
            in call_tool(other, "read_file", path="a", session_id=sessions[0])["content"][0]["text"]
        )
        assert other.refusal("DELETE", "/mcp", headers=one).startswith("404")
        assert gateway.http.delete("/mcp", headers=one).status_code == 204
        assert gateway.refusal("POST", "/mcp", json={}, headers=one).startswith("404")
        assert gateway.session(sessions[0])["has_sandbox"] is False
        gateway.delete_sessions()
        assert session_of(two) not in sessions


def test_the_browser_parameter_names_a_shared_tab(gateway):
    key = gateway.new_key(["tab", "intent"])
    extension, _ = greet(key)
    with extension:
        browser_id = key.items("/api/browsers")[0]["browser_id"]
        asked = {"name": "run_intent", "arguments": {"intent": "scroll down", "wait_s": 0}}
        answer = post(key, "tools/call", asked, path=f"/mcp?browser={browser_id}").json()
        running = answer["result"]["structuredContent"]
        assert (running["status"], key.session(running["session_id"])["browser"]) == ("running", browser_id)
        key.delete_sessions()


def test_the_stateless_revisions_refusals(gateway):
    def refusal(*arguments, **options):
        response = post(gateway, *arguments, **options)
        return response.status_code, response.json()["error"]["code"]

    found = post(gateway, "server/discover").json()["result"]
    assert STATELESS in found["supportedVersions"]
    assert found["cacheScope"] == "private"
    assert refusal("ping") == (404, -32601)
    assert refusal("tools/list", meta={}) == (400, -32602)
    assert refusal("tools/list", meta={REVISION: STATELESS}) == (400, -32602)
    assert refusal("tools/list", headers={"Mcp-Method": "ping"}) == (400, -32020)
    assert refusal("tools/call", {"name": "read_file"}, {"Mcp-Name": "write_file"}) == (400, -32020)
    assert refusal("tools/list", None, {"MCP-Protocol-Version": "2099"}, meta=META | {REVISION: "2099"}) == (
        400,
        -32022,
    )
    assert refusal("tools/list", headers={"Origin": "https://elsewhere.test"}) == (403, "not_granted")
    encoded = post(
        gateway,
        "tools/call",
        {"name": "read_file", "requestState": "AAAA"},
        {"Mcp-Name": "=?base64?cmVhZF9maWxl?="},
    )
    assert "requestState is not one" in encoded.json()["result"]["content"][0]["text"]
    assert [gateway.http.request(method, "/mcp").status_code for method in ("GET", "DELETE")] == [405, 405]


def test_the_earlier_revisions_rules(gateway):
    assert initialize(gateway, "1999-01-01")[0] == "2025-11-25"
    revision, session = initialize(gateway, "2025-03-26")
    assert revision == "2025-03-26"
    ping = {"jsonrpc": "2.0", "id": "a", "method": "ping"}
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert gateway.http.post("/mcp", json=note, headers=session).status_code == 202
    batch = gateway.http.post("/mcp", json=[ping, note, ping | {"id": 2}], headers=session).json()
    assert [(answer["id"], answer["result"]) for answer in batch] == [("a", {}), (2, {})]
    assert gateway.refusal("POST", "/mcp", json=ping).startswith("400")
    assert (
        gateway.http.post("/mcp", json=ping, headers=session | {"MCP-Protocol-Version": "1"}).status_code
        == 400
    )
    assert gateway.http.post("/mcp", content="{", headers=session).json()["error"]["code"] == -32700
