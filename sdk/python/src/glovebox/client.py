"""The client for asyncio."""

import os
from typing import Any, Self

from ._batches import AsyncBatches
from ._connection import Call, Connection, Key
from ._sessions import AsyncFiles, AsyncSessions
from ._tasks import AsyncRuns, AsyncTasks
from ._turns import Turns


class AsyncGlovebox(Turns):
    def __init__(
        self, url: str | None = None, key: Key | None = None, *, give_up_s: float = 60, silence_s: float = 40
    ) -> None:
        """`url` and `key` default to GLOVEBOX_URL and GLOVEBOX_KEY.

        A function as `key` is asked before each request, so that it can renew a token. A call keeps trying
        for `give_up_s` while the gateway is away. A connection that is silent for `silence_s` is taken for
        dead: the gateway writes to a stream every 15 s, and a wait for a run lasts 25 s.
        """
        url = url or os.environ.get("GLOVEBOX_URL") or "http://127.0.0.1:8787"
        if not url.startswith(("http://", "https://")):
            raise ValueError("The gateway's URL must start with http:// or https://.")
        if not (key := key or os.environ.get("GLOVEBOX_KEY")):
            raise ValueError("There is no key. Pass one as `key`, or set GLOVEBOX_KEY.")
        super().__init__(Connection(url, key, give_up_s, silence_s))
        self.sessions = AsyncSessions(self._connection)
        self.files = AsyncFiles(self._connection)
        self.tasks = AsyncTasks(self._connection)
        self.runs = AsyncRuns(self._connection)
        self.batches = AsyncBatches(self._connection)

    async def request(self, method: str, path: str, body: Any = None) -> Any:
        """Any other route that answers with JSON. It is not repeated once it may have arrived."""
        if not path.startswith("/"):
            raise ValueError("The path must start with /.")
        return await self._connection.ask(Call(f"{method} {path}", body=body, is_repeatable=False))

    async def close(self) -> None:
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
