"""A book for asyncio. Its calls run on worker threads, so the loop is never blocked."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Generator
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from . import batches, running, scoping
from .book import Book
from .handles import Handle
from .lanes import Lanes, lane_of
from .ledger.base.bounds import Bounds
from .ledger.base.errors import Conflict, InvalidInput
from .ledger.sqlite import file
from .memory.extraction import choice
from .methods import AsyncMethods
from .operations import OPERATIONS
from .pool import BookPool

T = TypeVar("T")

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 0.5


class _Abandoned(Exception):
    """Rolls a batch back."""


class _Batch:
    """It keeps the writing thread for itself, so other tasks' writes queue up behind it."""

    def __init__(self, book: Book) -> None:
        self.owner = batches.Owner()
        self._book = book
        # Work to do, or else whether to keep what was written.
        self._steps = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | bool]()

    def start(self, work: Callable[[], T]) -> Future[T]:
        future = Future[T]()
        self._steps.put((future, partial(copy_context().run, work)))
        return future

    def end(self, *, keep: bool) -> None:
        self._steps.put(keep)

    def serve(self, begun: Future[None]) -> None:
        with suppress(_Abandoned), self._book._batch_for(self.owner):
            begun.set_result(None)
            while not isinstance(step := self._steps.get(), bool):
                future, work = step
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(work())
                    except BaseException as cause:
                        future.set_exception(cause)
            if not step:
                raise _Abandoned


def _hopeless(batch: _Batch, waited: float) -> str | None:
    """Why the calling task should stop waiting for a batch, if it should."""
    if batch.owner.awaits_caller():
        return (
            "Another task's batch is open and is waiting for this task, so this write was not "
            "made. Make it in that task, or wait for this one after the batch."
        )
    if waited > file.BUSY_SECONDS and not batch.owner.is_calling():
        return (
            f"Another task's batch has stayed open for {file.BUSY_SECONDS:.0f} seconds, so this "
            "write was not made. Is that batch waiting for it?"
        )
    return None


class _Connections:
    """One book that writes and several that read, shared by a handle and its scoped ones."""

    def __init__(self, open_book: Callable[[], Book]) -> None:
        self._open_book = open_book
        self._lanes = Lanes()
        self._opening: Future[tuple[Book, BookPool]] | None = None
        self._closing: asyncio.Future[None] | None = None
        self._batches: list[_Batch] = []

    async def opened(self) -> tuple[Book, BookPool]:
        if self._opening is None and self._closing is None:
            self._opening = self._lanes.start("write", self._open)
        if self._opening is not None and not self._opening.done():
            await asyncio.shield(asyncio.wrap_future(self._opening))
        if self._opening is None or self._closing is not None:
            raise InvalidInput("This book is closed. Open it again with tallybook.open_async().")
        return self._opening.result()

    def _open(self) -> tuple[Book, BookPool]:
        book = self._open_book()
        # Importing an operation's module would otherwise hold up the loop at its first use.
        for operation in OPERATIONS.values():
            operation.parameters  # noqa: B018
        return book, BookPool(book.file, read_only=book._store.read_only)

    async def call(self, name: str, work: Callable[[Book], T]) -> T:
        writer, readers = await self.opened()
        lane = lane_of(OPERATIONS[name])
        if lane == "write" or self._own_batch():
            return await self.write(work)

        def read() -> T:
            with readers.borrow() as book:
                if model := choice.GIVEN.get(writer._store):
                    choice.GIVEN[book._store] = model
                return work(book)

        return await self._lanes.run(lane, read)

    async def write(self, work: Callable[[Book], T]) -> T:
        writer, _ = await self.opened()
        future = self._start_write(partial(work, writer))
        await self._wait(future, future)
        return future.result()

    @asynccontextmanager
    async def batch(self) -> AsyncIterator[None]:
        writer, _ = await self.opened()
        batch, begun = _Batch(writer), Future[None]()
        served = self._start_write(partial(batch.serve, begun))
        try:
            await self._wait(served, begun)
            if served.done():
                served.result()
            self._batches.append(batch)
            try:
                with batch.owner.inside():
                    yield
            finally:
                self._batches.remove(batch)
        except BaseException as cause:
            batch.end(keep=False)
            # The caller's next step should find the lock free, unless it was cancelled.
            if isinstance(cause, Exception) and begun.done():
                await asyncio.shield(asyncio.wrap_future(served))
            raise
        batch.end(keep=True)
        await asyncio.shield(asyncio.wrap_future(served))

    def _own_batch(self) -> _Batch | None:
        return next((one for one in self._batches[::-1] if one.owner.is_calling()), None)

    def _start_write(self, work: Callable[[], T]) -> Future[T]:
        if batch := self._own_batch():
            return batch.start(work)
        if any(one.owner.started_caller() for one in self._batches):
            raise Conflict(
                "This task was started inside a batch, and only the task that opened a batch can "
                "write in it. This write was not made. Await it there directly, without `gather`, "
                "`wait_for` or `create_task`, or make it after the batch."
            )
        return self._lanes.start("write", work)

    async def _wait(self, job: Future[Any], sign: Future[Any]) -> None:
        """Until the job ends or gives its sign, but not for ever behind a batch."""
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(woken.set)

        for future in {job, sign}:
            future.add_done_callback(wake)
        try:
            pause, held_up_since = _FIRST_PAUSE_SECONDS, dict[_Batch, float]()
            while not woken.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await woken.wait()
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                for batch in () if woken.is_set() else self._batches:
                    waited = loop.time() - held_up_since.setdefault(batch, loop.time())
                    if (cause := _hopeless(batch, waited)) and job.cancel():
                        raise Conflict(cause)
        except asyncio.CancelledError:
            job.cancel()
            raise

    async def close(self) -> None:
        if any(one.owner.is_calling() or one.owner.started_caller() for one in self._batches):
            raise Conflict("A book cannot be closed inside its own batch. End the batch first.")
        if self._closing is None:
            self._closing = asyncio.get_running_loop().run_in_executor(None, self._close)
        await asyncio.shield(self._closing)

    def _close(self) -> None:
        self._lanes.close()
        if self._opening is not None and self._opening.exception() is None:
            writer, readers = self._opening.result()
            readers.close()
            writer.close()


class _AsyncHandle(AsyncMethods):
    _connections: _Connections
    _bounds: Bounds | None = None
    file: Path

    async def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        return await self._connections.call(
            name, lambda book: running.run(book._store, OPERATIONS[name], arguments, self._bounds)
        )

    async def run(self, work: Callable[[Handle], T]) -> T:
        """Call a blocking function with an ordinary book, in turn with the other writes."""
        within = self._bounds
        return await self._connections.write(
            lambda book: work(book.scoped(**within.fixed()) if within else book)
        )

    def scoped(
        self,
        *,
        user: str | None = None,
        project: str | None = None,
        agent: str | None = None,
        run: str | None = None,
    ) -> "AsyncScopedBook":
        """A handle that writes only there, and reads that and what is shared with it."""
        handle = AsyncScopedBook()
        handle._connections, handle.file = self._connections, self.file
        handle._bounds = scoping.narrowed(
            self._bounds, user=user, project=project, agent=agent, run=run
        )
        return handle

    @asynccontextmanager
    async def batch(self) -> AsyncIterator[None]:
        """This task's writes, in one commit, all or nothing. Other tasks' writes wait for it."""
        async with self._connections.batch():
            yield


class AsyncScopedBook(_AsyncHandle):
    """What an async book's `scoped` returns. It lasts until that book is closed."""

    def __repr__(self) -> str:
        return f"<tallybook.AsyncScopedBook {self.file}: {self._bounds}>"


class AsyncBook(_AsyncHandle):
    """An open ledger whose operations are awaited. Tasks may share one."""

    def __init__(self, path: str | os.PathLike[str], **options: Any) -> None:
        self.file = file.resolve(path)
        self._connections = _Connections(partial(Book, self.file, **options))

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        try:
            await self._connections.opened()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<tallybook.AsyncBook {self.file}>"

    async def close(self) -> None:
        """Waits for the calls that have been made, cancelled ones too."""
        await self._connections.close()


def open_async(
    path: str | os.PathLike[str],
    *,
    read_only: bool = False,
    extractor: Callable[[dict[str, Any]], object] | None = None,
) -> AsyncBook:
    """As `open`, for asyncio. Use it in `async with`, or await it and later `close` it."""
    return AsyncBook(path, read_only=read_only, extractor=extractor)
