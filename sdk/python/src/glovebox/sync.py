"""The client for code that blocks. Each method is the async client's, with the same arguments."""

from typing import Self

from ._batches import AsyncBatches
from ._blocking import Blocking, Loop, blocking, iterating
from ._connection import Key
from ._sessions import AsyncFiles, AsyncSessions
from ._tasks import AsyncRuns, AsyncTasks
from .client import AsyncGlovebox


class Sessions(Blocking):
    create = blocking(AsyncSessions.create)
    get = blocking(AsyncSessions.get)
    list = iterating(AsyncSessions.list)
    suspend = blocking(AsyncSessions.suspend)
    delete = blocking(AsyncSessions.delete)
    tool = blocking(AsyncSessions.tool)
    devtools_url = blocking(AsyncSessions.devtools_url)


class Files(Blocking):
    list = iterating(AsyncFiles.list)
    read = blocking(AsyncFiles.read)
    download = blocking(AsyncFiles.download)
    write = blocking(AsyncFiles.write)


class Tasks(Blocking):
    put = blocking(AsyncTasks.put)
    get = blocking(AsyncTasks.get)
    list = iterating(AsyncTasks.list)
    delete = blocking(AsyncTasks.delete)


class Runs(Blocking):
    start = blocking(AsyncRuns.start)
    get = blocking(AsyncRuns.get)
    wait = blocking(AsyncRuns.wait)
    list = iterating(AsyncRuns.list)
    cancel = blocking(AsyncRuns.cancel)
    delete = blocking(AsyncRuns.delete)


class Batches(Blocking):
    start = blocking(AsyncBatches.start)
    get = blocking(AsyncBatches.get)
    wait = blocking(AsyncBatches.wait)
    results = iterating(AsyncBatches.results)
    download = blocking(AsyncBatches.download)
    list = iterating(AsyncBatches.list)
    cancel = blocking(AsyncBatches.cancel)
    retry = blocking(AsyncBatches.retry)
    delete = blocking(AsyncBatches.delete)


class Glovebox(Blocking):
    """Threads may share one. A callback runs in the thread that made the call."""

    def __init__(
        self, url: str | None = None, key: Key | None = None, *, give_up_s: float = 60, silence_s: float = 40
    ) -> None:
        """See AsyncGlovebox."""
        twin = AsyncGlovebox(url, key, give_up_s=give_up_s, silence_s=silence_s)
        super().__init__(twin, Loop())
        self.sessions = Sessions(twin.sessions, self._loop)
        self.files = Files(twin.files, self._loop)
        self.tasks = Tasks(twin.tasks, self._loop)
        self.runs = Runs(twin.runs, self._loop)
        self.batches = Batches(twin.batches, self._loop)

    run = blocking(AsyncGlovebox.run)
    stream = iterating(AsyncGlovebox.stream)
    events = iterating(AsyncGlovebox.events)
    cancel = blocking(AsyncGlovebox.cancel)
    approvals = iterating(AsyncGlovebox.approvals)
    answer_approval = blocking(AsyncGlovebox.answer_approval)
    questions = iterating(AsyncGlovebox.questions)
    answer_question = blocking(AsyncGlovebox.answer_question)
    request = blocking(AsyncGlovebox.request)

    def close(self) -> None:
        self._loop.close(self._twin.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
