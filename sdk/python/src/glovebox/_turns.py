"""Intents, and their events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, TypeVar, Unpack

from pydantic import TypeAdapter, ValidationError

from . import events
from ._connection import Call, given, once
from ._output import parse
from ._people import OnApproval, OnQuestion, People
from .errors import TurnError
from .events import Done, Event
from .fields import IntentFields
from .models import Approval, Output, Question

Waiting = TypeVar("Waiting", Approval, Question)
ASKED_BY = {Approval: (events.Approval, "approval_id"), Question: (events.Question, "question_id")}


def _events_call(session_id: str, follow: bool = True) -> Call:
    return Call("GET /api/sessions/{}/events", (session_id,), query={"follow": follow})


class Turns(People):
    async def run(
        self,
        intent: str,
        *,
        output: type[Output] | None = None,
        on_approval: OnApproval | None = None,
        on_question: OnQuestion | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[IntentFields],
    ) -> Done[Output]:
        """Runs a turn to its end, and raises TurnError unless it completes.

        `output` is any type that Pydantic takes. The result's `output` is then of that type.
        """
        adapter = None if output is None else TypeAdapter(output)
        if adapter:
            fields["output_schema"] = adapter.json_schema()
        async for event in self.stream(
            intent,
            on_approval=on_approval,
            on_question=on_question,
            idempotency_key=idempotency_key,
            **fields,
        ):
            if isinstance(event, Done):
                done: Done[Any] = event
        if done.error:
            raise TurnError(done.error.code, done.error.message, done)
        if adapter and done.question:
            raise TurnError("needs_answer", f"The model asks: {done.question.text}", done)
        if adapter:
            try:
                done.output = parse(done.output, adapter)
            except ValidationError as mistakes:
                raise TurnError("invalid_output", str(mistakes), done) from mistakes
        return done

    async def stream(
        self,
        intent: str,
        *,
        on_approval: OnApproval | None = None,
        on_question: OnQuestion | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[IntentFields],
    ) -> AsyncGenerator[Event, None]:
        """Runs a turn exactly once, and yields each of its events once, in order, up to its Done.

        A turn that fails ends with a Done too. One that is no longer read goes on, until `cancel`.
        """
        if on_question:
            fields.setdefault("interactive", True)
        # Until the turn's id is known, a retry posts again, and the key makes that join the same turn.
        post = Call("POST /stream", body={"intent": intent, **fields}, headers=once(idempotency_key))
        session_id = turn_id = ""

        def next_call() -> Call:
            return _events_call(session_id) if turn_id else post

        async with aclosing(self._connection.follow(next_call, after=0, ends=False)) as followed:
            async for event in followed:
                if isinstance(event, events.Start | Done) and not turn_id:
                    session_id, turn_id = event.session_id, event.turn_id
                if turn_id not in ("", event.turn_id):
                    continue
                yield event
                if isinstance(event, Done):
                    return
                if on_approval and (approval := await self._if_waiting(event, session_id, Approval)):
                    await self._settle_approval(approval, on_approval)
                if on_question and (question := await self._if_waiting(event, session_id, Question)):
                    await self._settle_question(question, on_question)

    def events(self, session_id: str, *, after: int = 0, follow: bool = True) -> AsyncGenerator[Event, None]:
        """Each of a session's events after the id `after`. With `follow`, it waits for more for ever."""
        return self._connection.follow(lambda: _events_call(session_id, follow), after, ends=not follow)

    async def cancel(self, session_id: str, turn_id: str | None = None) -> bool:
        """Stops that turn, or the running one. False if it had ended."""
        call = Call("POST /api/sessions/{}/cancel", (session_id,), body=given(turn_id=turn_id))
        call.is_repeatable = turn_id is not None  # or a late retry could stop the next turn
        return bool((await self._connection.ask(call))["cancelled"])

    async def _if_waiting(self, event: Event, session_id: str, kind: type[Waiting]) -> Waiting | None:
        """Looks ahead, as a stream that joins a turn late also has what was settled long ago."""
        event_kind, id_name = ASKED_BY[kind]
        if not isinstance(event, event_kind):
            return None
        later = [each async for each in self.events(session_id, after=event.id, follow=False)]
        if any(getattr(each, id_name, None) == getattr(event, id_name) for each in later):
            return None
        return kind.model_validate(event.model_dump(exclude={"id", "time"}) | {"session_id": session_id})
