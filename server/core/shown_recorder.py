"""Recording what reads gave out, without ever making a read wait for a writer.

A server records from a thread. A hook, which is about to exit, records at once if the ledger is
free, and otherwise leaves this module running as a process that waits.
"""

import logging
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import apsw
import msgspec
from msgspec.structs import replace

from ...ledger.base import caller, clock
from ...ledger.base.errors import NotFound
from ...ledger.kinds.showings import ShownBody
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...memory.core import writing
from ...projections.tables import names
from ...projections.tables.catalog import open_store

log = logging.getLogger("tallybook")

_MOST_WAITING = 10_000
_SECONDS_PER_TRY = 0.25
_SECONDS_TO_SETTLE = 1.0
_SECONDS_TO_CLOSE = 5.0


class Given(msgspec.Struct):
    """What one read gave out, on its way into the ledger. `together` are to be reinforced."""

    shown: ShownBody | None
    together: Sequence[str] = ()
    at: int = msgspec.field(default_factory=lambda: clock.now())
    by: caller.Caller = msgspec.field(default_factory=caller.current)


class Recorder:
    """A server's queue. All that is waiting goes into one commit."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._waiting: list[Given] = []
        self._changed = threading.Condition()
        self._is_blocked = self._is_closing = False
        self._thread = threading.Thread(target=self._work, name="tallybook-shown", daemon=True)
        self._thread.start()

    def add(self, given: Given) -> None:
        with self._changed:
            if len(self._waiting) >= _MOST_WAITING:
                log.warning("The ledger has been busy for so long that a read is not recorded.")
                return
            self._waiting.append(given)
            self._changed.notify_all()

    def settle(self, *, behind_writers: bool) -> None:
        """Let a call see what earlier ones gave out. Only a write waits for another writer."""
        with self._changed:
            self._changed.wait_for(
                lambda: not self._waiting or (self._is_blocked and not behind_writers),
                file.BUSY_SECONDS if behind_writers else _SECONDS_TO_SETTLE,
            )

    def close(self) -> None:
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        self._thread.join(_SECONDS_TO_CLOSE)
        if self._thread.is_alive():
            log.warning("The ledger is busy, so %d reads are not recorded.", len(self._waiting))

    def _work(self) -> None:
        store = None
        while batch := self._next_batch():
            is_done = True
            try:
                store = store or open_store(self._path, create=False)
                is_done = _try_to_write(store, batch, _SECONDS_PER_TRY if self._is_blocked else 0)
            except Exception as cause:
                log.warning("%d reads are not recorded: %s", len(batch), cause)
            with self._changed:
                self._is_blocked = not is_done
                if is_done:
                    del self._waiting[: len(batch)]
                self._changed.notify_all()
        if store:
            store.close()

    def _next_batch(self) -> list[Given]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closing)
            return [*self._waiting]


def record_without_waiting(
    path: Path,
    *,
    ids: Sequence[str],
    project: str,
    user: str | None = None,
    episode: str | None = None,
    afresh: bool = False,
) -> None:
    """For a hook. With no ledger yet there is nothing to record."""
    body = ShownBody(ids=[*ids], project=project, user=user, episode=episode, afresh=afresh)
    given = Given(body, by=caller.Caller("hook"))
    with suppress(NotFound), closing(open_store(path, create=False)) as store:
        if not _try_to_write(store, [given], 0):
            _leave_waiting(store.path, given)


def _leave_waiting(path: Path, given: Given) -> None:
    import subprocess

    # It must not hold the hook's output open, or the client would wait for it.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    if process.stdin:
        with process.stdin:
            process.stdin.write(msgspec.json.encode(given))
    threading.Thread(target=process.wait, daemon=True).start()


def _wait_and_write(path: Path, given: Given) -> None:
    deadline = time.monotonic() + file.BUSY_SECONDS
    with closing(open_store(path, create=False)) as store:
        while not _try_to_write(store, [given], _SECONDS_PER_TRY) and time.monotonic() < deadline:
            pass


def _try_to_write(store: Store, batch: Sequence[Given], seconds: float) -> bool:
    """False if another writer held the ledger for that long."""
    with store.connection() as db:
        try:
            file.wait_when_busy(db, seconds)
            with store.write(wait_seconds=seconds) as transaction:
                for given in batch:
                    # A restore may have dropped its records meanwhile.
                    with suppress(NotFound), transaction.nested(), caller.acting_as(given.by):
                        _append(transaction, given)
            return True
        except file.Busy:
            pass
        finally:
            with suppress(apsw.ConnectionClosedError):
                file.wait_when_busy(db, file.BUSY_SECONDS)
    return False


def _append(transaction: Transaction, given: Given) -> None:
    if shown := given.shown:
        for record_id in shown.ids:
            transaction.by_id(record_id)
        if body := _with_known_names(transaction.db, shown) if shown.read else shown:
            writing.append(transaction, body, valid_from=min(given.at, transaction.now))
    if given.together:
        from ...memory.search.reinforcement import reinforce_recalled

        reinforce_recalled(transaction, given.together)


def _with_known_names(db: apsw.Connection, shown: ShownBody) -> ShownBody | None:
    """A read must not bring in a name: it may be asking after someone who was just erased."""
    project = shown.project
    if not names.any_scope(db, project):
        return None
    unknown: dict[str, Any] = {
        field: None
        for field in ("user", "agent", "run")
        if (name := getattr(shown, field)) and not names.any_scope(db, project, **{field: name})
    }
    if shown.episode and not names.episode_number(db, project, shown.episode):
        unknown["episode"] = None
    return replace(shown, **unknown)


if __name__ == "__main__":
    _wait_and_write(Path(sys.argv[1]), msgspec.json.decode(sys.stdin.buffer.read(), type=Given))
