"""Calls the user's functions where the user expects them to run."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")
MaybeAwaitable: TypeAlias = Awaitable[T] | T

# The sync client sets this to what runs a function in the thread that waits for it.
in_callers_thread: ContextVar[Callable[[Callable[[], Any]], Future[Any]]] = ContextVar("in_callers_thread")


async def invoke(callback: Callable[..., MaybeAwaitable[T]], *arguments: Any) -> T:
    if submit := in_callers_thread.get(None):
        result = await asyncio.wrap_future(submit(partial(callback, *arguments)))
    else:
        result = callback(*arguments)
    return cast(T, await result if inspect.isawaitable(result) else result)
