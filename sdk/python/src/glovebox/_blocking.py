"""Runs the async client for callers that block, on an event loop in a thread of its own."""

import asyncio
import threading
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import wraps
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._callbacks import in_callers_thread

P = ParamSpec("P")
T = TypeVar("T")


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    with closing(loop):
        loop.run_forever()


class Loop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=_run_until_stopped, args=[self._loop], name="glovebox", daemon=True
        )
        self._thread.start()
        # A client that is dropped unclosed leaves no thread behind.
        self._stop = weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop)
        self._stop.atexit = False  # or a call from the program's own atexit would find it stopped

    def wait(self, begin: Callable[[], Awaitable[T]]) -> T:
        """Meanwhile this thread runs the user's callbacks, which may block, and may call the client."""
        if not self._thread.is_alive():
            raise RuntimeError("This client is closed, or was made before a fork. Make a new one.")
        jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()

        def submit(function: Callable[[], Any]) -> Future[Any]:
            jobs.put((function, result := Future[Any]()))
            return result

        async def work() -> T:
            in_callers_thread.set(submit)
            return await begin()

        outcome = asyncio.run_coroutine_threadsafe(work(), self._loop)
        outcome.add_done_callback(lambda _: jobs.put(None))
        try:
            while job := jobs.get():
                function, result = job
                if result.set_running_or_notify_cancel():
                    result.set_result(function())
            return outcome.result()
        finally:
            outcome.cancel()  # after Ctrl-C, or a callback that raised

    def close(self, last_work: Callable[[], Awaitable[None]]) -> None:
        """Calls that other threads still wait for are cancelled."""

        async def wind_up() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await last_work()
            await self._loop.shutdown_asyncgens()

        if self._thread.is_alive():
            self.wait(wind_up)
            self._stop()
            self._thread.join()


class Blocking:
    """Stands for `twin`, an object of the async client."""

    def __init__(self, twin: Any, loop: Loop) -> None:
        self._twin, self._loop = twin, loop


def blocking(method: Callable[Concatenate[Any, P], Awaitable[T]]) -> Callable[Concatenate[Blocking, P], T]:
    @wraps(method)
    def call(self: Blocking, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return self._loop.wait(lambda: method(self._twin, *arguments, **keywords))

    return call


def iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Blocking, P], Generator[T, None, None]]:
    @wraps(method)
    def call(self: Blocking, /, *arguments: P.args, **keywords: P.kwargs) -> Generator[T, None, None]:
        items = method(self._twin, *arguments, **keywords)
        with suppress(StopAsyncIteration):
            while True:
                # Once this generator is dropped, the loop's own hook closes `items`, and so its connection.
                yield self._loop.wait(items.__anext__)

    return call
