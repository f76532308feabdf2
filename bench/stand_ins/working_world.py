"""The model and the site for many working sessions, lean enough to share two cores with the gateway."""

import asyncio
import re
import time
from collections.abc import Iterator

from stand_ins.model import ScriptedModel, delta, ending, opening

TOKEN_GAP_MS = 20
BLOCK = bytes(1 << 20)


class Site(asyncio.Protocol):
    """Answers a number with that many bytes."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, request: bytes) -> None:
        whole, rest = divmod(int(request), len(BLOCK))
        self.transport.writelines([BLOCK] * whole + [memoryview(BLOCK)[:rest]])
        self.transport.close()


class PacedModel:
    """Streams each reply at a steady rate. A token is the time at which it was written."""

    key = ScriptedModel.key

    def __init__(self, tokens: int) -> None:
        self.tokens = tokens
        self.slots: list[list[Iterator[None]]] = [[] for _ in range(TOKEN_GAP_MS)]  # one for each millisecond
        self.now = 0

    async def start(self) -> None:
        server = await asyncio.get_running_loop().create_server(
            lambda: Call(self), "127.0.0.1", 0, backlog=1024
        )
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        self.ticking = asyncio.create_task(self.tick())

    async def tick(self) -> None:
        self.now = time.monotonic_ns() // 1_000_000
        while True:
            while self.now < time.monotonic_ns() // 1_000_000:
                self.now += 1
                slot = self.slots[self.now % TOKEN_GAP_MS]
                slot[:] = [reply for reply in slot if next(reply, "ended") is None]
            await asyncio.sleep(0.001)

    def begin(self, transport: asyncio.Transport) -> None:
        self.slots[self.now % TOKEN_GAP_MS].append(self.reply(transport))

    def reply(self, transport: asyncio.Transport) -> Iterator[None]:
        before, _, after = delta("text_delta", text=f"@{0:020};").partition(b"0" * 20)
        if transport.is_closing():
            return
        transport.write(opening(ScriptedModel.name, {"type": "text", "text": ""}))
        for _ in range(self.tokens):
            transport.write(b"%s%020d%s" % (before, time.monotonic_ns(), after))
            yield
            if transport.is_closing():
                return
        transport.write(ending("end_turn"))


class Call(asyncio.Protocol):
    def __init__(self, model: PacedModel) -> None:
        self.model, self.missing = model, 0

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, piece: bytes) -> None:
        if not self.missing:
            head = piece[: piece.index(b"\r\n\r\n") + 4]
            self.missing = len(head) + int(re.search(rb"content-length: (\d+)", head, re.I)[1])
        self.missing -= len(piece)
        if not self.missing:
            self.model.begin(self.transport)
