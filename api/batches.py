"""Whose batch is open on a file, so that nobody else's write joins it or waits for it in vain."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType

from . import awaiting
from .ledger.base.errors import Conflict
from .ledger.sqlite import file
from .ledger.store import Store

_POLL_SECONDS = 0.02
# A batch that sits this long on a queue or an event may well be waiting for the caller.
_MOST_PARKED_SECONDS = 5.0


class Owner:
    """The thread, and the task if there is one, that asked for a batch."""

    def __init__(self) -> None:
        self.thread = threading.current_thread()
        self.task = _current_task()
        self.ended = threading.Event()

    def is_calling(self) -> bool:
        return self.thread is threading.current_thread() and self.task in (None, _current_task())

    def started_caller(self) -> bool:
        return self in _INSIDE.get() and not self.ended.is_set()

    def awaits_caller(self) -> bool:
        return _current_task() in awaiting.by_task(self.task)

    @contextmanager
    def inside(self) -> Iterator[None]:
        """Marks the tasks and `to_thread` calls that begin in the block."""
        _INSIDE.set((*(one for one in _INSIDE.get() if not one.ended.is_set()), self))
        try:
            yield
        finally:
            self.ended.set()


class _Batch:
    def __init__(self, store: Store, owner: Owner) -> None:
        self.store, self.owner = store, owner
        # For an async book this is a worker, and not the owner's thread.
        self.thread = threading.current_thread()
        self.ended = threading.Event()

    def is_callers(self) -> bool:
        if self.thread is self.owner.thread:
            return self.owner.is_calling()
        return self.thread is threading.current_thread()

    def needs_caller(self) -> bool:
        """Whether the batch cannot end until the calling code goes on."""
        me, owner = threading.current_thread(), self.owner
        if me in (self.thread, owner.thread) or owner.started_caller():
            return True
        # `submit` and `Thread` pass no context on, so only the two stacks show who waits for whom.
        jobs = [getattr(one, "future", None) for one in awaiting.by_thread(sys._getframe())]
        mine = [me, *filter(None, jobs)]
        if len(mine) > 1 and owner.task and self.thread is owner.thread:
            return True
        awaited = (*awaiting.by_thread(_frame_of(owner.thread)), *awaiting.by_task(owner.task))
        return any(one in mine for one in awaited)

    def patience(self) -> float | None:
        """How long the owner may go on waiting for other threads. None if it is at work."""
        from concurrent.futures import Future

        frame = _frame_of(self.owner.thread)
        if frame is None or frame.f_globals.get("__name__") != "threading":
            return None
        others = (one for one in awaiting.by_thread(frame) if one is not self.owner.thread)
        is_for_another = any(isinstance(one, Future | threading.Thread) for one in others)
        return file.BUSY_SECONDS if is_for_another else _MOST_PARKED_SECONDS


_INSIDE = ContextVar[tuple[Owner, ...]]("batches", default=())
_OPEN: dict[Path, _Batch] = {}


@contextmanager
def held(store: Store, owner: Owner) -> Iterator[None]:
    """For as long as the store has the file's write lock."""
    if store.path in _OPEN and _OPEN[store.path].store is store:
        yield
        return
    _OPEN[store.path] = batch = _Batch(store, owner)
    try:
        yield
    finally:
        del _OPEN[store.path]
        batch.ended.set()


def wait_for_turn(store: Store, *, writes: bool) -> bool:
    """False if waiting would never end. A read can then use another connection."""
    while _OPEN and (batch := _OPEN.get(store.path)):
        is_same = batch.store is store
        if (is_same and batch.is_callers()) or not (is_same or writes):
            break
        if not _outwaited(batch, limit=None if is_same else file.BUSY_SECONDS):
            return False
    return True


def refusal() -> Conflict:
    return Conflict(
        "A batch is open on this ledger, and only the task or thread that opened it can write in "
        "it. This write was not made. Make it there, with the same book, or after the batch. "
        "Under asyncio use `tallybook.open_async`, where other tasks wait their turn."
    )


def _outwaited(batch: _Batch, limit: float | None) -> bool:
    began = moved = time.monotonic()
    while not batch.needs_caller():
        if batch.ended.wait(_POLL_SECONDS):
            return True
        now = time.monotonic()
        if (patience := batch.patience()) is None:
            moved = now
        if (patience and now - moved > patience) or (limit and now - began > limit):
            break
    return batch.ended.is_set()


def _current_task() -> object | None:
    # Importing asyncio would slow every command, and without it there are no tasks.
    asyncio = sys.modules.get("asyncio")
    try:
        return asyncio.current_task() if asyncio else None
    except RuntimeError:
        return None


def _frame_of(thread: threading.Thread) -> FrameType | None:
    return sys._current_frames().get(thread.ident or 0)
