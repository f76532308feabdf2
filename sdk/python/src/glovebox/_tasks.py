"""Saved tasks, and their runs."""

from collections.abc import AsyncGenerator, Mapping
from typing import Any, cast

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from ._connection import Call, Routes, once
from ._output import parse_run
from ._people import OnApproval, OnQuestion, People
from .fields import Task
from .models import Output, Run

WAIT_S = 25  # within the silence that the client and most proxies bear
WAIT_FOR_PEOPLE_S = 2


class AsyncTasks(Routes):
    async def put(self, name: str, task: Task) -> Task:
        """Saves a new version. Only this answer shows a webhook's new secret."""
        call = Call("PUT /api/tasks/{}", (name,), body=task, is_repeatable=False)
        return cast(Task, await self._connection.ask(call))

    async def get(self, name: str, *, version: int | None = None) -> Task:
        call = Call("GET /api/tasks/{}", (name,), query={"version": version})
        return cast(Task, await self._connection.ask(call))

    def list(self) -> AsyncGenerator[Task, None]:
        return self._connection.items(Call("GET /api/tasks"))

    async def delete(self, name: str) -> None:
        await self._connection.ask(Call("DELETE /api/tasks/{}", (name,), is_repeatable=False))


class AsyncRuns(Routes):
    async def start(
        self, task: str, input: Mapping[str, Any] | None = None, *, idempotency_key: str | None = None
    ) -> Run:
        """Starts a run exactly once, and does not wait for it."""
        body = {"input": to_jsonable_python(dict(input or {}))}
        call = Call("POST /api/tasks/{}/runs", (task,), body=body, headers=once(idempotency_key))
        return parse_run(await self._connection.ask(call))

    async def get(self, run_id: str) -> Run:
        return parse_run(await self._connection.ask(Call("GET /api/runs/{}", (run_id,))))

    async def wait(
        self,
        run_id: str,
        *,
        output: type[Output] | None = None,
        on_approval: OnApproval | None = None,
        on_question: OnQuestion | None = None,
    ) -> Run[Output]:
        """Returns the run when it has ended, in whatever way. See its `status`."""
        adapter = None if output is None else TypeAdapter(output)
        wait_s = WAIT_FOR_PEOPLE_S if on_approval or on_question else WAIT_S
        call = Call("GET /api/runs/{}", (run_id,), query={"wait_s": wait_s})
        people, seen = People(self._connection), set[str]()
        while not (run := parse_run(await self._connection.ask(call), adapter)).ended_at:
            if on_approval:
                async for approval in people.approvals():
                    is_ours = (
                        approval.run_id == run_id
                        if approval.run_id
                        else approval.session_id == run.session_id
                    )
                    if is_ours and approval.approval_id not in seen:
                        seen.add(approval.approval_id)
                        await people._settle_approval(approval, on_approval)
            if on_question:
                async for question in people.questions():
                    if question.session_id == run.session_id and question.question_id not in seen:
                        seen.add(question.question_id)
                        await people._settle_question(question, on_question)
        return run

    async def list(self, *, task: str | None = None) -> AsyncGenerator[Run, None]:
        async for item in self._connection.items(Call("GET /api/runs", query={"task": task})):
            yield parse_run(item)

    async def cancel(self, run_id: str) -> Run:
        return parse_run(await self._connection.ask(Call("POST /api/runs/{}/cancel", (run_id,))))

    async def delete(self, run_id: str) -> None:
        await self._connection.ask(Call("DELETE /api/runs/{}", (run_id,), is_repeatable=False))
