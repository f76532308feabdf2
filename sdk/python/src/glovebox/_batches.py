"""A task, run for each of many rows."""

import os
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ._connection import Call, FilePath, Routes, given, once
from ._output import parse_run
from ._tasks import WAIT_S
from .models import Batch, Output, Run, RunStatus


class AsyncBatches(Routes):
    async def start(
        self,
        task: str,
        rows: FilePath | Iterable[Mapping[str, Any]],
        *,
        concurrency: int | None = None,
        max_cost_usd: float | None = None,
        idempotency_key: str | None = None,
    ) -> Batch:
        """Starts a batch exactly once. `rows` is the inputs, or a CSV file, which is sent as it is read."""
        call = Call("POST /api/tasks/{}/batches", (task,), headers=once(idempotency_key), is_slow=True)
        call.query = {"concurrency": concurrency, "max_cost_usd": max_cost_usd}
        if isinstance(rows, str | os.PathLike):
            call.body, call.headers["Content-Type"] = Path(rows), "text/csv"
        else:
            call.body = {"inputs": to_jsonable_python([dict(row) for row in rows])}
        return await self._batch(call)

    async def get(self, batch_id: str) -> Batch:
        return await self._batch(Call("GET /api/batches/{}", (batch_id,)))

    async def wait(self, batch_id: str) -> Batch:
        """Returns the batch when each row has ended, in whatever way. See its `counts`."""
        while True:
            batch = await self._batch(Call("GET /api/batches/{}", (batch_id,), query={"wait_s": WAIT_S}))
            if batch.status != "running":
                return batch

    async def results(
        self, batch_id: str, *, status: RunStatus | None = None, output: type[Output] | None = None
    ) -> AsyncGenerator[Run[Output], None]:
        """Each row as it is now, in order, with only a page of them in memory."""
        adapter = None if output is None else TypeAdapter(output)
        call = Call("GET /api/batches/{}/results", (batch_id,), query={"status": status})
        async for item in self._connection.items(call):
            yield parse_run(item, adapter)

    async def download(self, batch_id: str, to: FilePath, *, status: RunStatus | None = None) -> None:
        """Writes the results to a CSV file as they come."""
        query = {"format": "csv", "status": status}
        call = Call("GET /api/batches/{}/results", (batch_id,), query=query, expects="text/csv")
        await self._connection.save(call, to)

    async def list(self, *, task: str | None = None) -> AsyncGenerator[Batch, None]:
        async for item in self._connection.items(Call("GET /api/batches", query={"task": task})):
            yield Batch.model_validate(item)

    async def cancel(self, batch_id: str) -> Batch:
        return await self._batch(Call("POST /api/batches/{}/cancel", (batch_id,)))

    async def retry(
        self,
        batch_id: str,
        *,
        statuses: Sequence[Literal["failed", "cancelled", "needs_person"]] | None = None,
        concurrency: int | None = None,
        max_cost_usd: float | None = None,
    ) -> Batch:
        """Queues the failed rows again, or those with `statuses`."""
        body = given(statuses=statuses, concurrency=concurrency, max_cost_usd=max_cost_usd)
        return await self._batch(
            Call("POST /api/batches/{}/retry", (batch_id,), body=body, is_repeatable=False)
        )

    async def delete(self, batch_id: str) -> None:
        await self._connection.ask(Call("DELETE /api/batches/{}", (batch_id,), is_repeatable=False))

    async def _batch(self, call: Call) -> Batch:
        return Batch.model_validate(await self._connection.ask(call))
