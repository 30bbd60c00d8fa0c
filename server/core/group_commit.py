"""Writes that wait at the same time share one commit, and so one signature and one sync.

Each call is an all-or-nothing part of the commit, and runs as its own caller. None is answered,
even with an error, until the commit is on disk.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import partial
from typing import Any

import apsw

from ...lanes import Lanes
from ...ledger.store import Store
from ...memory.erasure.completion import finish_in_passing

# A commit takes no more calls after this long, so that its first is answered and others can write.
_MOST_SECONDS = 0.05


class _Call:
    def __init__(self, work: Callable[[], Any]) -> None:
        self._work, self._context = work, copy_context()
        self.future: Future[Any] = Future()
        self.answer: Callable[[], None] = lambda: None

    def attempt(self) -> None:
        try:
            self.answer = partial(self.future.set_result, self._context.run(self._work))
        except BaseException as cause:
            self.fail(cause)

    def fail(self, cause: BaseException) -> None:
        self.answer = partial(self.future.set_exception, cause)


class GroupCommit:
    """`turn` gives the store to write to, or None where each call must find that out itself."""

    def __init__(
        self, lanes: Lanes, turn: Callable[[], AbstractContextManager[Store | None]]
    ) -> None:
        self._lanes, self._turn = lanes, turn
        self._lock = threading.Lock()
        # The calls that the last job in the write lane has yet to run.
        self._joinable: deque[_Call] | None = None
        self._sharing = threading.local()

    @property
    def store(self) -> Store | None:
        """For a call that is part of a shared commit, the store that has it open."""
        return getattr(self._sharing, "store", None)

    def start(self, work: Callable[[], Any]) -> Future[Any]:
        call = _Call(work)
        with self._lock:
            if self._joinable is None:
                self._joinable = deque()
                self._lanes.start("write", partial(self._serve, self._joinable))
            self._joinable.append(call)
        return call.future

    def cut(self) -> None:
        """Other work is about to enter the write lane, and later calls must not overtake it."""
        with self._lock:
            self._joinable = None

    def _serve(self, waiting: deque[_Call]) -> None:
        while True:
            with self._lock:
                if not waiting:
                    if self._joinable is waiting:
                        self._joinable = None
                    return
            calls: list[_Call] = []
            if _take(waiting, calls):
                if not (waiting and self._commit_together(calls, waiting)):
                    for call in calls:
                        call.attempt()
                        call.answer()
                    continue
                for call in calls:
                    call.answer()

    def _commit_together(self, calls: list[_Call], waiting: deque[_Call]) -> bool:
        """Adds to `calls`. False if nothing was written, and each should be tried alone."""
        may_be_written = False
        try:
            with self._turn() as store:
                if store is None:
                    return False
                with store.write() as transaction:
                    transaction.is_shared, self._sharing.store = True, store
                    deadline = time.monotonic() + _MOST_SECONDS
                    calls[0].attempt()
                    while time.monotonic() < deadline and _take(waiting, calls):
                        calls[-1].attempt()
                    transaction.flush()
                    may_be_written = True
                if transaction.controls.unfinished:
                    finish_in_passing(store)
        except BaseException as cause:
            # One large call may have filled the disk. After any other failure of the commit
            # itself it may yet have been kept, so a second try could write everything twice.
            if not may_be_written or isinstance(cause.__cause__, apsw.FullError):
                return False
            for call in calls:
                call.fail(cause)
        finally:
            self._sharing.store = None
        return True


def _take(waiting: deque[_Call], calls: list[_Call]) -> bool:
    """Move the next call that was not cancelled."""
    while waiting:
        if (call := waiting.popleft()).future.set_running_or_notify_cancel():
            calls.append(call)
            return True
    return False
