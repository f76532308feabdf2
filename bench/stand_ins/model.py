"""A Messages API server that answers at once, for Glovebox and its peers alike.

It has a process of its own, so that it never waits for the client's interpreter lock, and it notes a
request's arrival before it parses anything.
"""

import json
import socket
import socketserver
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from stand_ins.script import SCRIPT_PATTERN, Report, Script

# The least that each side's tools can be asked to do.
TRIVIAL_CALLS = {"browser_tabs": {"action": "list"}, "mcp__bench__nothing": {}}
EMPTY_TEXT = {"type": "text", "text": ""}
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"

# By script name, for turns with a tool call under way: the report so far, and when the call was written.
open_calls: dict[str, tuple[Report, int]] = {}


def event(kind: str, **data: object) -> bytes:
    text = f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(text), text)


def opening(model: str, block: dict[str, Any]) -> bytes:
    message = {"id": f"msg_{time.monotonic_ns()}", "type": "message", "role": "assistant", "model": model}
    message |= {"content": [], "stop_reason": None, "usage": {"input_tokens": 100, "output_tokens": 1}}
    started = event("message_start", message=message)
    return STREAM_HEAD + started + event("content_block_start", index=0, content_block=block)


def delta(kind: str, **content: str) -> bytes:
    return event("content_block_delta", index=0, delta={"type": kind, **content})


def ending(reason: str) -> bytes:
    stopped = event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 20})
    return event("content_block_stop", index=0) + stopped + event("message_stop") + b"0\r\n\r\n"


def blocks_of(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for content in (message["content"] for message in messages):
        yield from [{"text": content}] if isinstance(content, str) else content


def scripts_in(messages: list[dict[str, Any]]) -> list[str]:
    return [found for block in blocks_of(messages) for found in SCRIPT_PATTERN.findall(block.get("text", ""))]


class Player(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            while request_line := self.rfile.readline():
                length = 0
                while header := self.rfile.readline().strip():
                    if header[:15].lower() == b"content-length:":
                        length = int(header[15:])
                body = self.rfile.read(length)
                arrived_ns = time.monotonic_ns()
                if request_line.startswith((b"POST /v1/messages ", b"POST /v1/messages?")):
                    if len(body) == length:
                        self.play(json.loads(body), arrived_ns)
                else:
                    self.request.sendall(NOT_FOUND)

    def play(self, request: dict[str, Any], arrived_ns: int) -> None:
        messages = request["messages"]
        if "tools" not in request and "<transcript>" in json.dumps(messages[0]):  # a compaction
            summary = delta("text_delta", text="Some scripts were played.")
            self.request.sendall(opening(request["model"], EMPTY_TEXT) + summary + ending("end_turn"))
            return
        this_turn = messages[max(at for at, message in enumerate(messages) if scripts_in([message])) :]
        script = Script(**json.loads(scripts_in(this_turn)[-1]))
        if script.name in open_calls:
            report, called_ns = open_calls.pop(script.name)
            results = [block for block in blocks_of(this_turn) if block.get("type") == "tool_result"]
            report.tool_gaps_ms.append(round((arrived_ns - called_ns) / 1e6, 3))
            report.tool_errors += not results or results[-1].get("is_error", False)
        else:
            report = Report(arrived_ns, len(scripts_in(messages)), script.looks_for in shown_in(this_turn))
        if len(report.tool_gaps_ms) < script.tool_calls:
            self.call_tool(request, script, report)
        else:
            self.answer(request, script, report)

    def call_tool(self, request: dict[str, Any], script: Script, report: Report) -> None:
        name = next(tool["name"] for tool in request["tools"] if tool["name"] in TRIVIAL_CALLS)
        block = {"type": "tool_use", "id": f"toolu_{time.monotonic_ns()}", "name": name, "input": {}}
        # A list takes no notice of the tab's id, which keeps the calls from counting as going in circles.
        given = TRIVIAL_CALLS[name] and TRIVIAL_CALLS[name] | {"tab_id": f"t{len(report.tool_gaps_ms)}"}
        arguments = delta("input_json_delta", partial_json=json.dumps(given))
        reply = opening(request["model"], block) + arguments + ending("tool_use")
        open_calls[script.name] = report, time.monotonic_ns()
        self.request.sendall(reply)

    def answer(self, request: dict[str, Any], script: Script, report: Report) -> None:
        self.request.sendall(opening(request["model"], EMPTY_TEXT))
        # Made beforehand, so that little but the write follows the reading of the clock.
        token = delta("text_delta", text=f"@{0:020};" + " " * script.token_padding)
        before, _, after = token.partition(b"0" * 20)
        for _ in range(script.tokens):
            time.sleep(script.token_gap_ms / 1000)
            self.request.sendall(b"%s%020d%s" % (before, time.monotonic_ns(), after))
        if script.hangs:
            self.request.recv(1, socket.MSG_PEEK)
            return
        time.sleep(script.token_gap_ms / 1000)
        self.request.sendall(delta("text_delta", text=report.text) + ending("end_turn"))


def shown_in(messages: list[dict[str, Any]]) -> str:
    """Without the script, which itself names the words to look for."""
    return "\n".join(SCRIPT_PATTERN.sub("", block.get("text", "")) for block in blocks_of(messages))


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024


class ScriptedModel:
    key = "sk-made-up-for-benchmarks"
    name = "claude-sonnet-5-6"

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[1],
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.port = int(self.process.stdout.readline())
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Player)
    threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()
    print(server.server_address[1], flush=True)
    sys.stdin.read()  # so that it ends with its parent, however that ends
