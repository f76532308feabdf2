"""MCP clients that share a key, send a call again, or cannot wait long."""

import asyncio

from computer.mcp_clients import both_styles, call_tool, connected
from harness.gateway import DEMO_URL


@both_styles
def test_two_clients_with_one_key_keep_to_their_own_browsers(gateway, site, style):
    async def work():
        async with connected(gateway, style) as first, connected(gateway, style) as second:
            assert "new_session" in first.instructions
            own = [(await client.call_tool("new_session")).structured_content for client in (first, second)]
            await first.call_tool("browser_navigate", {"url": f"{site.url}/form"} | own[0])
            await second.call_tool("browser_navigate", {"url": DEMO_URL} | own[1])
            return own[0]["session_id"], await first.call_tool("browser_snapshot", own[0])

    session_id, seen = asyncio.run(work())
    assert "Terms and conditions" in seen.content[0].text
    assert session_id in seen.content[-1].text


def test_a_call_that_is_sent_again_with_its_key_clicks_once(gateway, site):
    site.pages["/form"] = '<button onclick="this.textContent += 1">Count</button>'
    own = call_tool(gateway, "new_session")["structuredContent"]
    call_tool(gateway, "browser_navigate", url=f"{site.url}/form", **own)
    first, again = (
        call_tool(gateway, "browser_click", target="Count", idempotency_key="k", **own) for _ in "12"
    )
    assert first == again
    assert '"Count1"' in call_tool(gateway, "browser_snapshot", **own)["content"][0]["text"]
    assert call_tool(gateway, "browser_click", target="Count1", idempotency_key="k", **own)["isError"]


@both_styles
def test_an_intent_outlasts_the_call_that_began_it(gateway, model, style):
    stalled = model.stall("All done.")

    async def work():
        async with connected(gateway, style) as client:
            begun = (
                await client.call_tool("run_intent", {"intent": "take long", "wait_s": 0})
            ).structured_content
        turn = {name: begun[name] for name in ("session_id", "turn_id")}
        async with connected(gateway, style) as client:
            early = await client.call_tool("wait_for_result", turn | {"wait_s": 0})
            stalled.release.set()
            return early, await client.call_tool("wait_for_result", turn)

    early, late = asyncio.run(work())
    assert (early.structured_content["status"], late.structured_content["text"]) == ("running", "All done.")
