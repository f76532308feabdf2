"""Scripted servers of OpenAI's two APIs. Each refuses what its provider's documents or users say is refused.

They play the steps of harness.model, and think before each reply in their provider's own way.
"""

import copy
import itertools
import json
import re
import time
from dataclasses import dataclass, field

from . import sdk_types
from .loopback import Handler, LoopbackServer
from .model import Reply, with_offered_name
from .model_rules import Rejection, require

USAGE = {"prompt": 100, "cached": 40, "written": 10, "output": 9, "reasoning": 5}


@dataclass
class Raw:
    """An answer as it is given here: an error, or the data of each event."""

    status: int
    body: object
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "10"})


def refusal(status, message, **more):
    return Raw(status, {"error": {"message": message, **more}})


def _check_schema(schema):
    """Kimi and some of Gemini's routes refuse the whole request for this."""
    require("enum" not in schema or "type" in schema, "an enum has no type")
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        _check_schema(inner)


class _ProviderHandler(Handler):
    def do_POST(self):
        server, request = self.server, json.loads(self.read_body())
        server.heads.append((self.path, self.headers))
        try:
            if self.path.split("?")[0] != server.path:
                raise Rejection("Invalid URL", 404)
            if self.headers.get("Authorization") != (server.key and f"Bearer {server.key}"):
                raise Rejection(f"Incorrect API key provided: {self.headers.get('Authorization')}", 401)
            server.check(copy.deepcopy(request))
            require(server.steps, "the script has no reply left")
        except Rejection as rejection:
            server.rejections.append(str(rejection))
            step = refusal(rejection.status, str(rejection))
        else:
            server.requests.append(request)
            step = server.steps.pop(0)
        if isinstance(step, Reply):
            step = Raw(200, server.events_of(step, request))
        headers = step.headers | {"x-request-id": f"req_{len(server.heads)}"}
        if step.status != 200:
            return self.answer(step.status, json.dumps(step.body).encode(), "application/json", headers)
        stream = "".join(
            f"data: {event if event == '[DONE]' else json.dumps(event)}\n\n" for event in step.body
        )
        return self.answer(200, stream.encode(), "text/event-stream", headers)


class Provider(LoopbackServer):
    """`requests` has those that it took, and `rejections` its words for the others."""

    key = "made-up-key-of-a-provider"

    def __init__(self):
        self.numbers = itertools.count(1)
        self.reset()
        super().__init__(_ProviderHandler)

    def reset(self):
        self.steps, self.requests, self.rejections, self.heads = [], [], [], []

    def script(self, *steps):
        self.steps += [Reply(step) if isinstance(step, str) else step for step in steps]

    def settings(self, name):
        return {f"providers.{name}.api": self.api, f"providers.{name}.url": f"{self.url}/v1"}

    def calls_of(self, reply, names):
        """Each as its name and its arguments."""
        offered = {"tools": [{"name": name} for name in names]}
        calls = [with_offered_name(block, offered) for block in reply.blocks if block["type"] == "tool_use"]
        return [(call["name"], call.get("raw_input") or json.dumps(call["input"])) for call in calls]


def _text_of(reply):
    return "".join(block.get("text", "") for block in reply.blocks)


class OpenAiResponses(Provider):
    api, path, model = "responses", "/v1/responses", "gpt-6.2-sol"

    def __init__(self):
        self.followers = {}  # by a reasoning item's encrypted content: its model, and the next item's id
        super().__init__()

    def check(self, request):
        mistake = sdk_types.mistake_in(request, sdk_types.RESPONSES)
        require(not mistake, mistake)
        require(request.get("store") is False, "this organisation may store nothing")
        for tool in request.get("tools", []):
            require(tool["strict"] is False, "in strict mode every argument is required")
            _check_schema(tool["parameters"])
        items = request["input"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning":
                model, follower = self.followers.get(item.get("encrypted_content"), (None, None))
                require(
                    model == request["model"],
                    f"The encrypted content for item {item['id']} could not be verified.",
                )
                require(
                    following.get("id") == follower, f"Item '{item['id']}' lacks its required following item."
                )
        calls, outputs = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(sorted(calls) == sorted(set(outputs)), "No tool output found for function call.")

    def reasoning_in(self, request):
        return [item["encrypted_content"] for item in request["input"] if item.get("type") == "reasoning"]

    def output_of(self, reply, request):
        number, output = next(self.numbers), []
        calls = self.calls_of(reply, [tool["name"] for tool in request.get("tools", [])])
        if words := _text_of(reply):
            part = {"type": "output_text", "text": words, "annotations": []}
            part = {"type": "refusal", "refusal": words} if reply.stop == "refusal" else part
            message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
            output.append(message | {"content": [part], "phase": "commentary" if calls else "final_answer"})
        for at, (name, arguments) in enumerate(calls):
            ids = {"id": f"fc_{number}_{at}", "call_id": f"call_{number}_{at}"}
            output.append({"type": "function_call", **ids, "name": name, "arguments": arguments})
        reasoning = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
        if "reasoning.encrypted_content" in request.get("include", []):
            reasoning["encrypted_content"] = f"thought-{number}"
            self.followers[f"thought-{number}"] = (request["model"], output[0]["id"] if output else None)
        return [reasoning, *output]

    def events_of(self, reply, request):
        output = self.output_of(reply, request)
        response = {
            "id": "resp_1",
            "object": "response",
            "created_at": time.time(),
            "model": request["model"],
        }
        response |= {"output": [], "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        events = [{"type": "response.created", "response": response | {"status": "in_progress"}}]
        for index, item in enumerate(output):
            events += _item_events(item, index)
        usage = {
            "input_tokens": USAGE["prompt"],
            "input_tokens_details": {
                "cached_tokens": USAGE["cached"],
                "cache_write_tokens": USAGE["written"],
            },
            "output_tokens": USAGE["output"],
            "output_tokens_details": {"reasoning_tokens": USAGE["reasoning"]},
            "total_tokens": USAGE["prompt"] + USAGE["output"],
        }
        response |= {"output": output, "usage": usage, "status": "completed"}
        if reply.stop not in ("end_turn", "tool_use", "refusal"):
            reason = reply.stop.replace("max_tokens", "max_output_tokens")
            response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        events.append({"type": f"response.{response['status']}", "response": response})
        return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _item_events(item, index):
    place = {"item_id": item["id"], "output_index": index}
    begun, middle = item, []
    if item["type"] == "function_call":
        begun = item | {"arguments": ""}
        middle = [{"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}]
    if item["type"] == "message":
        [part], begun = item["content"], item | {"content": [], "status": "in_progress"}
        member = "text" if "text" in part else "refusal"
        place["content_index"] = 0
        middle = [{"type": "response.content_part.added", **place, "part": part | {member: ""}}]
        delta = {
            "type": f"response.{part['type']}.delta",
            **place,
            **({"logprobs": []} if "text" in part else {}),
        }
        middle += [delta | {"delta": piece} for piece in (part[member][:3], part[member][3:])]
    return [
        {"type": "response.output_item.added", "output_index": index, "item": begun},
        *middle,
        {"type": "response.output_item.done", "output_index": index, "item": item},
    ]


class Chat(Provider):
    """Chat completions as OpenAI's types have them. A subclass adds its provider's ways."""

    api, path, model, request_type = "openai", "/v1/chat/completions", "org/small", sdk_types.CHAT

    def check(self, request):
        replies = [message for message in request["messages"] if message["role"] == "assistant"]
        self.take_extensions(request, replies)
        mistake = sdk_types.mistake_in(request, self.request_type)
        require(not mistake, mistake)
        for tool in request.get("tools", []):
            _check_schema(tool["function"]["parameters"])
        open_calls = []
        for message in request["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in open_calls, "a message with role 'tool' answers no call")
                open_calls.remove(message["tool_call_id"])
            else:
                require(not open_calls, "each of tool_calls needs a message with role 'tool'")
                open_calls = [call["id"] for call in message.get("tool_calls", [])]

    def take_extensions(self, request, replies):
        """Checks and removes what the SDK's types do not have."""

    def reasoning_in(self, request):
        return re.findall(r"thought-\d+", json.dumps(request))

    def think(self, thought, deltas, calls):
        """Adds the thought to a reply."""

    def call_id(self, number, at):
        return f"call_{number}_{at}"

    def usage(self):
        details = {"cached_tokens": USAGE["cached"], "cache_write_tokens": USAGE["written"]}
        counts = {"prompt_tokens": USAGE["prompt"], "completion_tokens": USAGE["output"]}
        return counts | {"total_tokens": USAGE["prompt"] + USAGE["output"], "prompt_tokens_details": details}

    def events_of(self, reply, request):
        number, words = next(self.numbers), _text_of(reply)
        made = self.calls_of(reply, [tool["function"]["name"] for tool in request.get("tools", [])])
        calls = [
            {"index": at, "id": self.call_id(number, at), "type": "function"}
            | {"function": {"name": name, "arguments": arguments}}
            for at, (name, arguments) in enumerate(made)
        ]
        member = "refusal" if reply.stop == "refusal" else "content"
        deltas = [{"role": "assistant"}, *({member: piece} for piece in (words[:3], words[3:]) if piece)]
        self.think(f"thought-{number}", deltas, calls)
        deltas += [{"tool_calls": [call]} for call in calls]
        reasons = {"end_turn": "stop", "refusal": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": reasons.get(reply.stop, reply.stop)})
        chunk = {"id": "chat_1", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
        chunks = [chunk | {"choices": [choice]} for choice in choices]
        return [*chunks, chunk | {"choices": [], "usage": self.usage()}, "[DONE]"]


class OpenAiChat(Chat):
    model = "gpt-6-luna"

    def take_extensions(self, request, replies):
        require(
            "max_tokens" not in request, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
        )
        effort = request.get("reasoning_effort")
        require(
            effort == "none" or "tools" not in request,
            "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        )
        require(
            request["model"] != "gpt-6-astra", "'reasoning_effort' does not support 'none' with this model."
        )


class Gemini(Chat):
    model = "gemini-3.8-flash"

    def take_extensions(self, request, replies):
        require("prompt_cache_key" not in request, 'Unknown name "prompt_cache_key": Cannot find field.')
        for calls in filter(None, (reply.get("tool_calls") for reply in replies)):
            signature = calls[0].pop("extra_content", {}).get("google", {}).get("thought_signature")
            require(signature, "Function call is missing a thought_signature in functionCall parts.")
            own = "thought-" + calls[0]["id"].split("_")[1]
            require(signature in (own, "skip_thought_signature_validator"), "Corrupted thought signature.")

    def think(self, thought, deltas, calls):
        for call in calls[:1]:
            call["extra_content"] = {"google": {"thought_signature": thought}}

    def usage(self):
        """Its reasoning is only in the total."""
        return super().usage() | {"completion_tokens": USAGE["output"] - USAGE["reasoning"]}


class DeepSeek(Chat):
    model = "deepseek-v4-pro"

    def take_extensions(self, request, replies):
        for reply in replies:
            given = reply.pop("reasoning_content", None)
            require(given, "The `reasoning_content` in the thinking mode must be passed back to the API.")

    def think(self, thought, deltas, calls):
        deltas[1:1] = [{"reasoning_content": thought[:4]}, {"reasoning_content": thought[4:]}]


class OpenRouter(Chat):
    model = "anthropic/claude-sonnet-5.6"

    def take_extensions(self, request, replies):
        require(
            request.pop("cache_control", None) == {"type": "ephemeral"}, "this prompt would not be cached"
        )
        for reply in replies:
            for detail in reply.pop("reasoning_details", []):
                require(
                    detail["signature"] == detail["text"][::-1], "Invalid `signature` in `thinking` block"
                )

    def think(self, thought, deltas, calls):
        pieces = [{"text": thought[:4]}, {"text": thought[4:]}, {"text": "", "signature": thought[::-1]}]
        deltas[1:1] = [
            {"reasoning_details": [{"type": "reasoning.text", "index": 0} | one]} for one in pieces
        ]


class Mistral(Chat):
    """With the rules of its older servers."""

    model, request_type = "mistral-medium-latest", sdk_types.MISTRAL

    def take_extensions(self, request, replies):
        for call in (call for reply in replies for call in reply.get("tool_calls", [])):
            is_valid = re.fullmatch("[a-zA-Z0-9]{9}", call["id"])
            require(is_valid, f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, with a length of 9.")
        roles = [message["role"] for message in request["messages"]]
        require(("tool", "user") not in itertools.pairwise(roles), "Unexpected role 'user' after role 'tool'")

    def call_id(self, number, at):
        return f"{number:06}{at:03}"

    def think(self, thought, deltas, calls):
        chunk = {"type": "thinking", "thinking": [{"type": "text", "text": thought}]}
        if len(deltas) > 1 and "content" in deltas[1]:
            deltas[1]["content"] = [chunk, {"type": "text", "text": deltas[1]["content"]}]
        else:
            deltas.insert(1, {"content": [chunk]})


KINDS = {
    kind.__name__.lower(): kind
    for kind in (OpenAiResponses, OpenAiChat, Gemini, DeepSeek, OpenRouter, Mistral)
}
