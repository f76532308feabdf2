"""Many agents in one process, which speak at the doors of sandboxes that run an idle program.

Each does a working session's cycle for as long as its turn lasts: a model call with a long history, and an
action that loads a page. A real browser for each would need a hundred times the memory.
"""

import asyncio
import gc
import json
import random
import re
import socket
import sys
import time
from functools import partial
from pathlib import Path

import uvloop
from websockets.asyncio.client import ClientConnection, unix_connect

from harness.rogue import PROTOCOL

CYCLE_S = 5
HISTORY_BYTES = 200_000
PAGE_CONNECTIONS = 10
PART_BYTES = (1 << 20) // PAGE_CONNECTIONS
RESULT = {"content": [{"type": "text", "text": "- button Next [ref=e12]\n" * 80}]}
TEXT_PATTERN = re.compile(rb'"text_delta", "text": "([^"]*)"')
SCRATCH = bytearray(1 << 18)


def model_request() -> bytes:
    messages = [{"role": "user", "content": "Go on"}]
    while len(json.dumps(messages)) < HISTORY_BYTES:
        call = {"type": "tool_use", "id": f"toolu_{len(messages)}", "name": "browser_click", "input": {}}
        messages.append({"role": "assistant", "content": [{"type": "text", "text": "Next."}, call]})
        result = {"type": "tool_result", "tool_use_id": call["id"], **RESULT}
        messages.append({"role": "user", "content": [result]})
    request = {"model": "claude-sonnet-5-6", "max_tokens": 1000, "stream": True, "messages": messages}
    return json.dumps(request, separators=(",", ":")).encode()


MODEL_REQUEST = model_request()


class PagePart(asyncio.BufferedProtocol):
    """One connection of a page: a tunnel, a request in it, and the answer up to the site's close."""

    def __init__(self, is_tunnel: bool = True) -> None:
        self.is_tunnel, self.received = is_tunnel, 0
        self.ended = asyncio.get_running_loop().create_future()

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def get_buffer(self, _: int) -> bytearray:
        return SCRATCH

    def buffer_updated(self, count: int) -> None:
        if self.is_tunnel and not self.received:
            assert SCRATCH.startswith(b"HTTP/1.1 200"), SCRATCH[:count]
            self.transport.write(b"%d\n" % PART_BYTES)
        self.received += count

    def connection_lost(self, _: Exception | None) -> None:
        if not self.ended.cancelled():
            self.ended.set_result(self.received)


class Agent:
    def __init__(self, folder: Path, site_port: int) -> None:
        self.door, self.token = str(folder / "door.sock"), (folder / "token").read_text()
        self.site_port = site_port

    async def run(self) -> None:
        headers = {"Authorization": f"Bearer {self.token}"}
        async with unix_connect(
            self.door, "ws://door/control", additional_headers=headers, ping_interval=None, compression=None
        ) as control:
            self.control: ClientConnection = control
            await self.send(type="ready", protocol=PROTOCOL)
            await self.receive("turn")
            await self.send(type="journal", entry={"kind": "intent"})
            await work(self)

    async def send(self, **message: object) -> None:
        await self.control.send(json.dumps(message))

    async def receive(self, kind: str) -> dict:
        while (message := json.loads(await self.control.recv()))["type"] != kind:
            pass
        return message

    async def tell(self, text: str) -> None:
        await self.control.send(f'{{"type":"event","name":"text","data":{{"delta":"{text}"}}}}')

    async def act(self, call_id: str, reply: str) -> None:
        call = {"name": "browser_click", "input": {"ref": call_id}}
        content = [{"type": "text", "text": reply}, {"type": "tool_use", "id": call_id, **call}]
        await self.send(type="journal", entry={"kind": "message", "role": "assistant", "content": content})
        await self.send(type="call", call_id=call_id, **call)
        assert (await self.receive("ack"))["granted"]
        parts = [await self.open_part() for _ in range(PAGE_CONNECTIONS)]
        for part in parts:
            assert await part.ended > PART_BYTES, "a page's connection broke off"
        await self.send(type="result", call_id=call_id, result=RESULT)

    async def open_part(self) -> PagePart:
        loop = asyncio.get_running_loop()
        transport, part = await loop.create_unix_connection(PagePart, sock=connect(self.door))
        transport.write(tunnel_request(self.site_port, self.token))
        return part


class BareAgent:
    """Moves the same bytes through a plain relay, with a socket each for the model, the site and readers."""

    token = "unused"

    def __init__(self, folder: Path) -> None:
        self.folder, self.door = folder, str(folder / "model")

    async def run(self) -> None:
        _, self.to_reader = await asyncio.open_unix_connection(self.folder / "readers")
        await work(self)

    async def tell(self, text: str) -> None:
        self.to_reader.write(f"event: text {text}\n".encode())

    async def act(self, *_: str) -> None:
        loop, parts = asyncio.get_running_loop(), []
        for _ in range(PAGE_CONNECTIONS):
            site = connect(str(self.folder / "site"))
            transport, part = await loop.create_unix_connection(partial(PagePart, False), sock=site)
            transport.write(b"%d\n" % PART_BYTES)
            parts.append(part)
        for part in parts:
            assert await part.ended == PART_BYTES, "a page's connection broke off"
        self.to_reader.write(f"event: tool_result {json.dumps(RESULT)}\n".encode())


def connect(path: str) -> socket.socket:
    door = socket.socket(socket.AF_UNIX)
    door.connect(path)
    return door


async def work(agent: Agent | BareAgent) -> None:
    begins = time.monotonic() + random.uniform(0, CYCLE_S)
    for number in range(sys.maxsize):
        await asyncio.sleep(begins + number * CYCLE_S - time.monotonic())
        await agent.act(f"toolu_{number}", await ask_model(agent))


async def ask_model(agent: Agent | BareAgent) -> str:
    """Passes on the text of each read as one event, as the real agent does."""
    reader, writer = await asyncio.open_unix_connection(sock=connect(agent.door))
    head = f"POST /v1/messages HTTP/1.1\r\nHost: door\r\nAuthorization: Bearer {agent.token}\r\n"
    head += f"anthropic-version: 2023-06-01\r\nContent-Length: {len(MODEL_REQUEST)}\r\n\r\n"
    writer.writelines([head.encode(), MODEL_REQUEST])
    reply, piece = "", b""
    while b"message_stop" not in piece:
        piece = await reader.read(1 << 16)
        assert piece, "the model's reply broke off"
        assert b'"error"' not in piece, piece
        if text := b"".join(TEXT_PATTERN.findall(piece)).decode():
            await agent.tell(text)
            reply += text
    writer.close()
    return reply


def tunnel_request(port: int, token: str) -> bytes:
    return f"CONNECT 127.0.0.1:{port} HTTP/1.1\r\nProxy-Authorization: Bearer {token}\r\n\r\n".encode()


async def at_relays(folder: Path, count: int) -> None:
    await asyncio.gather(*(BareAgent(folder).run() for _ in range(count)))


async def at_doors(doors: Path, count: int, site_port: int) -> None:
    """Ends at the first failure."""
    claimed = set()
    async with asyncio.TaskGroup() as agents:
        while len(claimed) < count:
            for folder in {door.parent for door in doors.glob("*/door.sock")} - claimed:
                claimed.add(folder)
                agents.create_task(Agent(folder, site_port).run())
            await asyncio.sleep(0.05)


if __name__ == "__main__":
    gc.disable()  # its pauses would count as the gateway's
    folder, numbers = Path(sys.argv[1]), [int(number) for number in sys.argv[2:]]
    uvloop.run((at_doors if len(numbers) == 2 else at_relays)(folder, *numbers))
