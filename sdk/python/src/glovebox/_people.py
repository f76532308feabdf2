"""Approvals and questions: where a turn or a run waits for a person."""

from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager

from ._callbacks import MaybeAwaitable, invoke
from ._connection import Call, Routes
from .errors import GatewayError
from .models import Approval, Question

# One that returns None leaves the answer to someone else, such as a person at the console.
OnApproval = Callable[[Approval], MaybeAwaitable[bool | None]]
OnQuestion = Callable[[Question], MaybeAwaitable[str | None]]


@contextmanager
def _unless_too_late() -> Iterator[None]:
    """It has expired or was answered meanwhile, and the work goes on either way."""
    try:
        yield
    except GatewayError as problem:
        if problem.code != "conflict":
            raise


class People(Routes):
    async def approvals(self) -> AsyncGenerator[Approval, None]:
        """Those that wait, in all of the caller's sessions and runs."""
        async for item in self._connection.items(Call("GET /api/approvals")):
            yield Approval.model_validate(item)

    async def answer_approval(self, approval_id: str, approve: bool) -> None:
        await self._connection.ask(Call("POST /api/approvals/{}", (approval_id,), body={"approve": approve}))

    async def questions(self) -> AsyncGenerator[Question, None]:
        """Those that wait, in all of the caller's sessions."""
        async for item in self._connection.items(Call("GET /api/questions")):
            yield Question.model_validate(item)

    async def answer_question(self, question_id: str, answer: str) -> None:
        await self._connection.ask(Call("POST /api/questions/{}", (question_id,), body={"answer": answer}))

    async def _settle_approval(self, approval: Approval, on_approval: OnApproval) -> None:
        if (approve := await invoke(on_approval, approval)) is not None:
            with _unless_too_late():
                await self.answer_approval(approval.approval_id, approve)

    async def _settle_question(self, question: Question, on_question: OnQuestion) -> None:
        if (answer := await invoke(on_question, question)) is not None:
            with _unless_too_late():
                await self.answer_question(question.question_id, answer)
