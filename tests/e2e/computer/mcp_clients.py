from contextlib import asynccontextmanager

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

STATELESS = "2026-07-28"
REVISION = "io.modelcontextprotocol/protocolVersion"
META = {REVISION: STATELESS, "io.modelcontextprotocol/clientCapabilities": {}}
both_styles = pytest.mark.parametrize("style", ["legacy", "auto"])


@asynccontextmanager
async def connected(gateway, style, **options):
    async with (
        httpx2.AsyncClient(headers=dict(gateway.http.headers), timeout=60, trust_env=False) as http,
        mcp.Client(
            streamable_http_client(f"{gateway.url}/mcp", http_client=http), mode=style, **options
        ) as client,
    ):
        assert (client.protocol_version == STATELESS) == (style == "auto")
        yield client


def post(caller, method, params=None, headers=None, path="/mcp", meta=META):
    """A request of the stateless revision."""
    usual = {
        "MCP-Protocol-Version": STATELESS,
        "Mcp-Method": method,
        "Mcp-Name": (params or {}).get("name", "-"),
    }
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta, **(params or {})}}
    return caller.http.post(path, json=message, headers=usual | (headers or {}))


def call_tool(caller, name, **arguments):
    return post(caller, "tools/call", {"name": name, "arguments": arguments}).json()["result"]
