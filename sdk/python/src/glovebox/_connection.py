"""HTTP to the gateway: what is tried again, and how a stream goes on where it broke."""

import asyncio
import json
import os
import random
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
from httpx_sse import EventSource

from ._callbacks import MaybeAwaitable, invoke
from .errors import GatewayError, refusal_in
from .events import BY_NAME, Event

Key = str | Callable[[], MaybeAwaitable[str]]
FilePath = str | os.PathLike[str]

JSON = "application/json"
TRANSIENT_CODES = {"unreachable", "timeout", "rate_limited", "no_capacity", "storage_failed", "session_moved"}
NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 5


@dataclass
class Call:
    route: str  # the method and the path, with a {} for each of `values`
    values: tuple[str, ...] = ()
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None  # bytes and a Path's content go as they are, and anything else as JSON
    expects: str = JSON
    is_repeatable: bool = True  # a second one does no harm, if the first one's answer is lost
    is_slow: bool = False  # the gateway is silent until it has done the work

    def target(self) -> tuple[str, str]:
        for value in self.values:
            if value in ("", ".", ".."):
                raise ValueError(f"{value!r} is no id or name.")
        method, path = self.route.split(" ", 1)
        return method, path.format(*(quote(value, safe="") for value in self.values)) if self.values else path


def once(idempotency_key: str | None) -> dict[str, str]:
    """The header with which a repeated request joins the first one."""
    return {"Idempotency-Key": idempotency_key or str(uuid.uuid4())}


def given(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}


async def _pieces_of(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while piece := await asyncio.to_thread(file.read, 1 << 18):
            yield piece


class _Retries:
    def __init__(self, give_up_s: float) -> None:
        self._give_up_s = give_up_s
        self.succeeded()

    def succeeded(self) -> None:
        self._troubled_since: float | None = None
        self._back_off_s = FIRST_PAUSE_S

    async def pause_or_raise(self, problem: GatewayError) -> None:
        self._troubled_since = self._troubled_since or time.monotonic()
        # Jitter, so that clients do not all reconnect at once after an outage.
        pause_s = max(problem.retry_after_s, self._back_off_s * random.uniform(0.75, 1))
        self._back_off_s = min(2 * self._back_off_s, LONGEST_PAUSE_S)
        if time.monotonic() + pause_s - self._troubled_since > self._give_up_s:
            raise problem
        await asyncio.sleep(pause_s)


class Connection:
    def __init__(self, url: str, key: Key, give_up_s: float, silence_s: float) -> None:
        self._url, self._key, self._give_up_s, self._silence_s = url, key, give_up_s, silence_s
        # A stream holds its connection, so a bound on them would leave none for its approval.
        self._http = httpx.AsyncClient(base_url=url, limits=httpx.Limits(max_keepalive_connections=20))
        self._was_reached = False

    async def close(self) -> None:
        await self._http.aclose()

    async def read(self, call: Call) -> bytes:
        return await self._retry(call, httpx.Response.aread)

    async def ask(self, call: Call) -> Any:
        return json.loads(await self.read(call) or "null")

    async def save(self, call: Call, path: FilePath) -> None:
        """A file at `path` is replaced only by a whole answer."""
        partial = Path(f"{os.fspath(path)}.{uuid.uuid4().hex[:8]}.partial")

        async def write(response: httpx.Response) -> bytes:
            with partial.open("wb") as file:
                async for piece in response.aiter_bytes():
                    await asyncio.to_thread(file.write, piece)
            return b""

        try:
            await self._retry(call, write)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    async def items(self, call: Call) -> AsyncGenerator[Any, None]:
        """All of a list, asked for a page at a time."""
        cursor = None
        while True:
            page = await self.ask(replace(call, query=call.query | {"limit": 100, "cursor": cursor}))
            for item in page["items"]:
                yield item
            if not (cursor := page["next_cursor"]):
                return

    async def follow(
        self, next_call: Callable[[], Call], after: int, ends: bool
    ) -> AsyncGenerator[Event, None]:
        """Each event once, in order. Unless the stream `ends`, its end is a fault to recover from."""
        retries = _Retries(self._give_up_s)
        while True:
            call = next_call()
            call = replace(call, headers=call.headers | {"Last-Event-ID": str(after)})
            try:
                async with (
                    self._exchange(replace(call, expects="text/event-stream")) as response,
                    aclosing(EventSource(response).aiter_sse()) as messages,
                ):
                    retries.succeeded()
                    async for message in messages:
                        if message.data and int(message.id) > after:
                            after = int(message.id)
                            if kind := BY_NAME.get(message.event):
                                yield kind.model_validate(message.json() | {"id": after})
                if ends:
                    return
                raise GatewayError("unreachable", "The gateway closed the stream.")
            except GatewayError as problem:
                if not self._may_pass(problem, call):
                    raise
                await retries.pause_or_raise(problem)

    async def _retry(self, call: Call, take: Callable[[httpx.Response], Awaitable[bytes]]) -> bytes:
        retries = _Retries(self._give_up_s)
        while True:
            try:
                async with self._exchange(call) as response:
                    return await take(response)
            except GatewayError as problem:
                if not self._may_pass(problem, call):
                    raise
                await retries.pause_or_raise(problem)

    def _may_pass(self, problem: GatewayError, call: Call) -> bool:
        if isinstance(problem.__cause__, NOT_SENT):
            return self._was_reached  # or else the address is more likely wrong than the gateway restarting
        return problem.code in TRANSIENT_CODES if call.is_repeatable else problem.code == "rate_limited"

    async def _request_for(self, call: Call) -> httpx.Request:
        key = self._key if isinstance(self._key, str) else await invoke(self._key)
        key = key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("The key is empty, or holds characters that no key has.")
        headers = {"Authorization": f"Bearer {key}"} | call.headers
        body: dict[str, Any] = {"content" if isinstance(call.body, bytes) else "json": call.body}
        if isinstance(call.body, Path):
            headers["Content-Length"] = str(call.body.stat().st_size)
            body = {"content": _pieces_of(call.body)}
        timeout = httpx.Timeout(self._silence_s, read=None if call.is_slow else self._silence_s)
        return self._http.build_request(
            *call.target(), params=given(**call.query) or None, headers=headers, timeout=timeout, **body
        )

    @asynccontextmanager
    async def _exchange(self, call: Call) -> AsyncIterator[httpx.Response]:
        request = await self._request_for(call)
        try:
            async with aclosing(await self._http.send(request, stream=True)) as response:
                self._was_reached = True
                is_expected = response.headers.get("Content-Type", "").startswith(call.expects)
                if not (response.is_success and (is_expected or response.status_code == 204)):
                    await response.aread()
                    raise refusal_in(response)
                yield response
        except httpx.TransportError as cause:
            self._was_reached |= not isinstance(cause, NOT_SENT)
            reason = str(cause) or type(cause).__name__
            message = f"The gateway at {self._url} does not answer ({reason})."
            raise GatewayError("unreachable", message) from cause


class Routes:
    """A group of the client's methods."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
