"""What the Messages API refuses, as its documentation says."""

import base64
import hashlib
import json
import re
import struct

VERSIONS = ("2023-06-01", "2026-10-21")
MODELS = ("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5")
FIELDS = {
    "model",
    "max_tokens",
    "messages",
    "system",
    "tools",
    "tool_choice",
    "stream",
    "thinking",
    "metadata",
}
FIELDS |= {"output_config", "stop_sequences", "cache_control", "temperature", "top_p", "top_k"}
BLOCK_FIELDS = {
    "text": ({"text"}, {"citations", "cache_control"}),
    "image": ({"source"}, {"cache_control"}),
    "document": ({"source"}, {"cache_control"}),
    "tool_use": ({"id", "name", "input"}, {"cache_control"}),
    "tool_result": ({"tool_use_id"}, {"content", "is_error", "cache_control"}),
    "thinking": ({"thinking", "signature"}, set()),
    "redacted_thinking": ({"data"}, set()),
}


class Rejection(Exception):
    def __init__(self, message, status=400, kind="invalid_request_error"):
        super().__init__(message)
        self.status, self.kind = status, kind


def require(holds, message):
    if not holds:
        raise Rejection(message)


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def all_blocks(messages):
    for message in messages:
        for block in blocks_of(message["content"]):
            yield block
            if block.get("type") == "tool_result":
                yield from blocks_of(block.get("content", []))


def _without_breakpoints(item):
    if isinstance(item, dict):
        return {key: _without_breakpoints(inner) for key, inner in item.items() if key != "cache_control"}
    return [_without_breakpoints(inner) for inner in item] if isinstance(item, list) else item


def _canonical(value):
    return json.dumps(_without_breakpoints(value), sort_keys=True).encode()


def digest(value):
    """A hash that does not change when cache breakpoints move."""
    return hashlib.sha256(_canonical(value)).hexdigest()


class Signer:
    """Signs thinking with the digest of [system, tools, messages so far, thinking], one message at a time.

    The data in tests/releases holds such signatures, so they must not change.
    """

    def __init__(self, request):
        start = b"[%s, %s, [" % (_canonical(request.get("system")), _canonical(request.get("tools")))
        self._hash, self._separator = hashlib.sha256(start), b""

    def add(self, message):
        self._hash.update(self._separator + _canonical([message["role"], blocks_of(message["content"])]))
        self._separator = b", "

    def sign(self, thinking):
        whole = self._hash.copy()
        whole.update(b"], %s]" % _canonical(thinking))
        return whole.hexdigest()


def signature(request, thinking):
    signer = Signer(request)
    for message in request["messages"]:
        signer.add(message)
    return signer.sign(thinking)


def image_size(media_type, data):
    if media_type == "image/png" and data.startswith(b"\x89PNG"):
        return struct.unpack(">II", data[16:24])
    if media_type == "image/gif" and data.startswith(b"GIF8"):
        return struct.unpack("<HH", data[6:10])
    if media_type == "image/webp" and data[8:12] == b"WEBP":
        return (1, 1)
    require(
        media_type == "image/jpeg" and data.startswith(b"\xff\xd8"), "the image does not match its media_type"
    )
    at = 2
    while data[at + 1] not in (0xC0, 0xC1, 0xC2):
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return struct.unpack(">HH", data[at + 5 : at + 9])


def check_images(messages):
    images = [block["source"] for block in all_blocks(messages) if block["type"] == "image"]
    require(len(images) <= 600, "too many images")
    for source in images:
        require(len(source["data"]) <= 10_000_000, "the image is too large")
        sides = image_size(source["media_type"], base64.b64decode(source["data"], validate=True))
        require(max(sides) <= (2000 if len(images) > 20 else 8000), "the image has too many pixels on a side")


def check_blocks(messages):
    for block in all_blocks(messages):
        require(block.get("type") in BLOCK_FIELDS, f"unknown block type {block.get('type')}")
        needed, optional = BLOCK_FIELDS[block["type"]]
        require(needed <= block.keys() <= needed | optional | {"type"}, f"wrong fields in {block['type']}")
        require(block["type"] != "text" or block["text"].strip(), "text content blocks must be non-empty")
        require(block["type"] != "tool_use" or isinstance(block["input"], dict), "input must be an object")


def check_tool_results(messages):
    seen, open_calls = set(), []
    for message in messages:
        blocks = blocks_of(message["content"])
        answers = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(
            sorted(answers) == sorted(open_calls), "each tool_use needs one tool_result in the next message"
        )
        require(
            all(b["type"] == "tool_result" for b in blocks[: len(answers)]), "tool_result must come first"
        )
        open_calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        require(seen.isdisjoint(open_calls) and len(set(open_calls)) == len(open_calls), "ids must be unique")
        seen.update(open_calls)
    require(not open_calls, "each tool_use needs one tool_result in the next message")


def check_thinking(request):
    thinking = request.get("thinking", {"type": "adaptive"})
    require(
        thinking.get("type") == "adaptive" and "budget_tokens" not in thinking, "thinking must be adaptive"
    )
    signer = Signer(request)
    for message in request["messages"]:
        for block in blocks_of(message["content"]):
            if block["type"] in ("thinking", "redacted_thinking"):
                expected = signer.sign(block.get("thinking"))
                given = block.get("signature", block.get("data"))
                require(given == expected, "the thinking block is bound to a different conversation")
        signer.add(message)


def check_newest_version(request):
    require(
        request.keys().isdisjoint({"temperature", "top_p", "top_k"}), "sampling settings are not supported"
    )
    for message in request["messages"]:
        for block in blocks_of(message["content"]):
            if message["role"] == "assistant":
                require(block["type"] != "document", "an assistant message cannot hold a document")
            else:
                require("citations" not in block, "user text cannot hold citations")


def check_request(request, version, paused_replies):
    require(version in VERSIONS, "anthropic-version is missing or unknown")
    require(
        {"model", "max_tokens", "messages"} <= request.keys(), "model, max_tokens and messages are required"
    )
    require(request.keys() <= FIELDS, f"extra inputs are not permitted: {request.keys() - FIELDS}")
    if request["model"] not in MODELS:
        raise Rejection(f"model: {request['model']}", 404, "not_found_error")
    require(1 <= request["max_tokens"] <= 128_000, "max_tokens is out of range")
    require(request.get("tool_choice", {}).get("type") not in ("any", "tool"), "tool_choice cannot be forced")

    tools = request.get("tools", [])
    require(len({tool["name"] for tool in tools}) == len(tools), "tool names must be unique")
    for tool in tools:
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "a tool's name is not valid")
        schema = tool.get("input_schema", {})
        require(schema.get("type") == "object", "input_schema must be an object")
        require(schema.keys().isdisjoint({"oneOf", "anyOf", "allOf"}), "input_schema cannot be a union")

    messages = request["messages"]
    require(messages and all(m["role"] in ("user", "assistant") for m in messages), "messages are not valid")
    require(all(message["content"] for message in messages), "all messages must have non-empty content")
    last = messages[-1]
    require(last["role"] == "user" or digest(last["content"]) in paused_replies, "prefill is not supported")
    check_blocks(messages)
    check_tool_results(messages)
    check_thinking(request)
    check_images(messages)
    if version == VERSIONS[-1]:
        check_newest_version(request)
    marked = [request, *tools, *blocks_of(request.get("system", [])), *all_blocks(messages)]
    require(sum("cache_control" in item for item in marked) <= 4, "at most 4 blocks may have cache_control")
