"""Sessions, their tools and their files."""

from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any, Unpack

from ._connection import Call, FilePath, Routes, once
from .fields import SessionFields
from .models import File, Session, ToolResult

BYTES = "application/octet-stream"


class AsyncSessions(Routes):
    async def create(self, **fields: Unpack[SessionFields]) -> Session:
        call = Call("POST /api/sessions", body=fields, is_repeatable=False)
        return Session.model_validate(await self._connection.ask(call))

    async def get(self, session_id: str) -> Session:
        return Session.model_validate(await self._connection.ask(Call("GET /api/sessions/{}", (session_id,))))

    async def list(self) -> AsyncGenerator[Session, None]:
        async for item in self._connection.items(Call("GET /api/sessions")):
            yield Session.model_validate(item)

    async def suspend(self, session_id: str) -> Session:
        """Saves the browser, and drops the sandbox until the next turn."""
        call = Call("POST /api/sessions/{}/suspend", (session_id,))
        return Session.model_validate(await self._connection.ask(call))

    async def delete(self, session_id: str) -> None:
        await self._connection.ask(Call("DELETE /api/sessions/{}", (session_id,), is_repeatable=False))

    async def tool(self, session_id: str, name: str, /, **arguments: Any) -> ToolResult:
        """Calls a tool exactly once, with no model. A tool that fails gives a result with `is_error`."""
        route, values = "POST /api/sessions/{}/tools/{}", (session_id, name)
        call = Call(route, values, body=arguments, headers=once(None), is_slow=True)
        return ToolResult.model_validate(await self._connection.ask(call))

    async def devtools_url(self, session_id: str) -> str:
        """For Playwright's `connect_over_cdp` and the like. It needs no key, and soon expires."""
        return str((await self._connection.ask(Call("POST /api/sessions/{}/cdp", (session_id,))))["url"])


def _content_call(session_id: str, path: str) -> Call:
    return Call("GET /api/sessions/{}/files/{}", (session_id, path), expects=BYTES)


class AsyncFiles(Routes):
    """A session's workspace. The browser's downloads are in downloads/."""

    async def list(self, session_id: str) -> AsyncGenerator[File, None]:
        async for item in self._connection.items(Call("GET /api/sessions/{}/files", (session_id,))):
            yield File.model_validate(item)

    async def read(self, session_id: str, path: str) -> bytes:
        return await self._connection.read(_content_call(session_id, path))

    async def download(self, session_id: str, path: str, to: FilePath) -> None:
        await self._connection.save(_content_call(session_id, path), to)

    async def write(self, session_id: str, path: str, content: bytes | str | Path) -> File:
        """A `str` is the text itself. A `Path` is a local file, which is sent as it is read."""
        body = content.encode() if isinstance(content, str) else content
        call = Call("PUT /api/sessions/{}/files/{}", (session_id, path), body=body)
        call.headers["Content-Type"] = BYTES
        return File.model_validate(await self._connection.ask(call))
