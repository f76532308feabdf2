"""The tools and their arguments, at each of the three places that have them."""

from .fields import schema_fields

REVISIONS = ("2025-03-26", "2025-06-18", "2025-11-25")


def facts(gateway, session_id, model_request):
    for tool in model_request["tools"]:
        yield from schema_fields(f"model {tool['name']}", tool["input_schema"], True)
    for revision in REVISIONS:
        client = {
            "protocolVersion": revision,
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        }
        greeting = _ask(gateway, "initialize", client)
        yield "mcp", greeting.json()["result"]["protocolVersion"]
    listing = _ask(gateway, "tools/list", {}, {"Mcp-Session-Id": greeting.headers["Mcp-Session-Id"]})
    for tool in listing.json()["result"]["tools"]:
        name = tool["name"]
        yield from schema_fields(f"mcp {name}", tool["inputSchema"], True)
        yield from schema_fields(f"mcp {name} result", tool.get("outputSchema"), False)
        assert not _route_takes(gateway, session_id, name, "a_made_up_name"), "the probe can say no"
        for argument in tool["inputSchema"].get("properties", {}):
            if _route_takes(gateway, session_id, name, argument):
                yield f"route {name}", argument


def _ask(gateway, method, params, headers=None):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return gateway.http.post("/mcp", json=message, headers=headers).raise_for_status()


def _route_takes(gateway, session_id, tool, argument):
    """A call is refused for its first unknown argument, so this one never runs."""
    arguments = {argument: None, "zz_made_up_name": None}
    return (
        "zz_made_up_name"
        in gateway.http.post(f"/api/sessions/{session_id}/tools/{tool}", json=arguments).text
    )
