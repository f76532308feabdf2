"""A Messages API server that plays a script, and is as strict about requests as the real one."""

import itertools
import json
import random
import select
import threading
from dataclasses import dataclass, field

from . import model_rules as rules
from . import sdk_types
from .loopback import Handler, LoopbackServer
from .waiting import wait_until

# The releases' stored sessions hold low numbers, and a gateway refuses a call id that its session has had.
_call_numbers = itertools.count(random.randrange(100_000, 900_000))


def text(words):
    return {"type": "text", "text": words}


def call(tool, call_id=None, **arguments):
    return {
        "type": "tool_use",
        "id": call_id or f"toolu_{next(_call_numbers):06}",
        "name": tool,
        "input": arguments,
    }


def fill(target, value):
    return call("browser_fill", fields=[{"target": target, "value": value}])


def click(target):
    return call("browser_click", target=target)


class Reply:
    """One streamed reply. Like the real models, it starts by thinking. A string is a text block.

    `fault` strikes before the last block ends: "cut", "stall" (until `release` is set), "pings" (a stall
    with them), or an error's type. With `is_early` it strikes before the first block.
    """

    def __init__(self, *blocks, stop=None, details=None, fault=None, is_early=False):
        self.blocks = [text(block) if isinstance(block, str) else block for block in blocks]
        self.stop = stop or ("tool_use" if any(b["type"] == "tool_use" for b in self.blocks) else "end_turn")
        self.details, self.fault, self.is_early = details, fault, is_early
        self.reached_fault, self.release, self.abandoned = (threading.Event() for _ in range(3))


@dataclass
class Failure:
    """An HTTP error."""

    status: int
    kind: str
    message: str = "scripted failure"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "10"})
    details: dict | None = None


def _pieces(whole, size):
    return [whole[at : at + size] for at in range(0, len(whole), size)]


def _block_events(block):
    if block["type"] == "text":
        return text(""), [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"], 7)]
    if block["type"] == "tool_use":
        written = block.get("raw_input") or json.dumps(block["input"])
        start = {"type": "tool_use", "id": block["id"], "name": block["name"], "input": {}}
        return start, [{"type": "input_json_delta", "partial_json": p} for p in ["", *_pieces(written, 11)]]
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(block["thinking"], 9)]
        signed = {"type": "signature_delta", "signature": block["signature"]}
        return {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signed]
    return block, []


def with_offered_name(block, request):
    """A model calls a tool by the name that it was given, which may have its MCP server's in front."""
    names = [
        tool["name"] for tool in request.get("tools", []) if tool["name"].endswith(f"__{block.get('name')}")
    ]
    return block | {"name": names[0]} if names else block


class _ModelHandler(Handler):
    def do_POST(self):
        server, body = self.server, self.read_body()
        try:
            request = self.checked(body)
        except rules.Rejection as rejection:
            server.rejections.append(str(rejection))
            return self.fail(Failure(rejection.status, rejection.kind, str(rejection), {}))
        if len(body) // 4 > server.context_tokens:
            server.overflows += 1
            return self.fail(Failure(400, "invalid_request_error", "prompt is too long", {}))
        if not request.get("tools") and "<transcript>" in json.dumps(request["messages"][0]):
            server.summary_requests.append(request)
            step = server.summary
            return self.fail(step) if isinstance(step, Failure) else self.play(step, request)
        server.requests.append(request)
        if not (step := server.next_step(request)):
            server.rejections.append("the script has no reply left")
            return self.fail(Failure(400, "invalid_request_error", server.rejections[-1], {}))
        return self.fail(step) if isinstance(step, Failure) else self.play(step, request)

    def checked(self, body):
        if self.path.split("?")[0] != "/v1/messages":
            raise rules.Rejection("no such route", 404, "not_found_error")
        key = self.headers.get("x-api-key") or self.headers.get("Authorization", "").removeprefix("Bearer ")
        if key != self.server.key:
            raise rules.Rejection("invalid key", 401, "authentication_error")
        if self.headers.get("anthropic-workspace-id") != self.server.workspace:
            raise rules.Rejection("anthropic-workspace-id is required for a key with no workspace of its own")
        if len(body) > 32_000_000:
            raise rules.Rejection("the request is too large", 413, "request_too_large")
        try:
            request = json.loads(body)
            rules.check_request(request, self.headers.get("anthropic-version"), self.server.paused_replies)
        except (ValueError, KeyError, TypeError, AttributeError) as problem:
            raise rules.Rejection(f"malformed request: {problem!r}") from problem
        if self.server.checks_types and (mistake := sdk_types.mistake_in(request, sdk_types.MESSAGES)):
            raise rules.Rejection(mistake)
        return request

    def fail(self, failure):
        error = {"type": failure.kind, "message": failure.message, "details": failure.details}
        body = json.dumps({"type": "error", "error": error, "request_id": "req_scripted"}).encode()
        self.answer(failure.status, body, "application/json", failure.headers)

    def emit(self, kind, **data):
        self.server.before_event(self.connection)
        event = f"event: {kind}\ndata: {json.dumps({'type': kind, **data}, ensure_ascii=False)}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))

    def play(self, reply, request):
        thought = f"Thinking about message {len(request['messages'])}."
        signed = rules.signature(request, thought)
        content = [{"type": "thinking", "thinking": thought, "signature": signed}]
        content += [with_offered_name(block, request) for block in reply.blocks]
        if reply.stop == "pause_turn":
            self.server.paused_replies.add(rules.digest(content))
        usage = self.server.input_usage(request) | {"output_tokens": 1}
        message = {"id": "msg_scripted", "type": "message", "role": "assistant", "model": request["model"]}
        message |= {"content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}
        ending = {"stop_reason": reply.stop, "stop_sequence": None, "stop_details": reply.details}
        if not request.get("stream"):
            return self.answer(
                200, json.dumps(message | ending | {"content": content}).encode(), "application/json"
            )

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("request-id", "req_scripted")
        self.end_headers()
        self.emit("message_start", message=message)
        self.emit("ping")
        if reply.is_early and not self.survives_fault(reply):
            self.close_connection = True
            return None
        for index, block in enumerate(content):
            start, deltas = _block_events(block)
            self.emit("content_block_start", index=index, content_block=start)
            for delta in deltas:
                self.emit("content_block_delta", index=index, delta=delta)
            if index == len(content) - 1 and reply.fault and not self.survives_fault(reply):
                self.close_connection = True
                return None
            self.emit("content_block_stop", index=index)
        self.server.usages.append(usage | {"output_tokens": 20 * len(content)})
        self.emit("message_delta", delta=ending, usage={"output_tokens": 20 * len(content)})
        self.emit("message_stop")
        return self.wfile.write(b"0\r\n\r\n")

    def survives_fault(self, reply):
        reply.reached_fault.set()
        while reply.fault in ("stall", "pings"):
            if reply.fault == "pings":
                self.emit("ping")
            if reply.release.is_set():
                return True
            if select.select([self.connection], [], [], 0.01)[0]:
                reply.abandoned.set()
                return False
        if reply.fault != "cut":
            self.emit("error", error={"type": reply.fault, "message": "scripted failure"})
            self.wfile.write(b"0\r\n\r\n")
        return False


class Model(LoopbackServer):
    key = "sk-made-up-7f3a9c1e5b"

    def __init__(self, port=0, tls=None, host="127.0.0.1"):
        self.paused_replies, self._cached = set(), set()
        self.reset()
        super().__init__(_ModelHandler, host, port, tls)

    def reset(self):
        self.steps, self.requests, self.rejections, self.usages = [], [], [], []
        self.context_tokens, self.overflows = 1_000_000, 0
        self.workspace, self.checks_types = None, False
        # A compaction asks at a moment that no script knows, so it has an answer of its own.
        self.summary, self.summary_requests = Reply("Some pages were read."), []
        self._cached.clear()

    def next_step(self, request):
        step = self.steps.pop(0) if self.steps else None
        return step(request) if callable(step) else step

    def before_event(self, connection):
        pass

    def script(self, *steps):
        """Adds steps: a Reply, a Failure, a function of the request for one, or a string for its text."""
        self.steps += [Reply(step) if isinstance(step, str) else step for step in steps]

    def stall(self, *blocks):
        """Adds a reply that hangs before its end."""
        self.script(reply := Reply(*(blocks or ["Working on it"]), fault="stall"))
        return reply

    def wait_for_requests(self, count):
        wait_until(lambda: len(self.requests) >= count, f"the model has had {count} requests")

    def last_user_text(self, request=-1):
        """The text of a request's last message, with its tool results."""
        return "\n".join(b.get("text", "") for b in rules.all_blocks(self.requests[request]["messages"][-1:]))

    def result_text(self, call, request=-1):
        return "\n".join(
            b.get("text", "") for b in rules.blocks_of(self.tool_results(request)[call["id"]]["content"])
        )

    def tool_results(self, request=-1):
        blocks = rules.all_blocks(self.requests[request]["messages"])
        return {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}

    def input_usage(self, request):
        """Prices the prompt as the cache does: by prefix, up to a breakpoint, looking back 20 blocks."""
        blocks = [*request.get("tools", []), *rules.blocks_of(request.get("system", []))]
        blocks += [block for message in request["messages"] for block in rules.blocks_of(message["content"])]
        prefixes = list(itertools.accumulate(blocks, lambda h, b: rules.digest([h, b]), initial=""))
        sizes = [0, *itertools.accumulate(len(json.dumps(b | {"cache_control": 0})) // 4 for b in blocks)]
        marks = [end for end, block in enumerate(blocks, 1) if "cache_control" in block and sizes[end] >= 512]
        hits = [
            end
            for mark in marks
            for end in range(max(1, mark - 20), mark + 1)
            if prefixes[end] in self._cached
        ]
        self._cached.update(prefixes[mark] for mark in marks)
        read, cached = sizes[max(hits, default=0)], sizes[max(marks, default=0)]
        return {
            "input_tokens": sizes[-1] - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
        }
