"""How a gateway's data is read, both when a release is frozen and when a later build opens it."""

import hashlib
import time

import jwt

from harness import model_rules as rules
from harness.gateway import read_events


def answer_to(caller, path):
    with caller.http.stream("GET", path) as response:
        kind = response.headers["Content-Type"]
        if kind == "text/event-stream":
            return [vars(event) for event in read_events(response)]
        content = response.read()
        response.raise_for_status()
        return response.json() if "json" in kind else {"sha256": hashlib.sha256(content).hexdigest()}


def callers(gateway, credentials):
    """A token lasts a day at most, so the released one gets a later expiry, and keeps its other claims."""
    claims = jwt.decode(credentials["token"], options={"verify_signature": False})
    secret = (gateway.data_dir / "jwt_secret").read_text().strip()
    token = jwt.encode(claims | {"exp": int(time.time()) + 3600}, secret)
    return {"owner": gateway, "key": gateway.acting_as(credentials["key"]), "token": gateway.acting_as(token)}


def history_in(request):
    """What a model is shown of a conversation, without its own thinking and the marks for the cache."""
    return [
        {
            name: block[name]
            for name in ("type", "text", "id", "name", "input", "tool_use_id")
            if name in block
        }
        for block in rules.all_blocks(request["messages"])
        if block["type"] != "thinking"
    ]
