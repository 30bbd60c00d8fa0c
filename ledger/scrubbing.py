"""Checking that erased content has left a file's bytes, and removing it where it has not.

The whole file is read while others write. That read begins once the WAL has been copied into the
main file, which SQLite then leaves unchanged until the read ends. Whatever others write meanwhile
is made from the pages that are being checked, so it is clean if they are.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple
from weakref import WeakSet
from zlib import crc32

import apsw

from .kinds.control import Replacement
from .snapshot import Head, load_head
from .sqlite import file, residue, wal
from .store import Store
from .transaction import Remains, Transaction

_IN_USE = "another connection is still reading the ledger, which keeps the old bytes on disk"
_TAKEN = "another erasure is still running"
_HAVING_TURN: WeakSet[Store] = WeakSet()


@contextmanager
def turn(store: Store, *, wait: bool) -> Iterator[bool]:
    """Whether no one else of this home is erasing from the file. Hold `store.lock`.

    Erasures take turns, since one's long read would keep the other from emptying the WAL. Safety
    does not depend on that, so a home that cannot be written goes without. The lock is SQLite's,
    on an empty file, so a crash frees it.
    """
    with ExitStack() as stack:
        is_free = True
        if store not in _HAVING_TURN:
            path = store.home / "erasing" / f"{crc32(bytes(store.path)):08x}.lock"
            with suppress(OSError, apsw.Error):
                db = stack.enter_context(closing(file.connect_writable(path, create=True)))
                file.wait_when_busy(db, file.BUSY_SECONDS if wait else 0)
                try:
                    db.execute("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE").fetchall()
                except apsw.BusyError:
                    is_free = False
            _HAVING_TURN.add(store)
            stack.callback(_HAVING_TURN.discard, store)
        yield is_free


def check_gone(
    store: Store,
    targets: list[int],
    wait_seconds: float,
    vouch: Callable[[Transaction], None],
    *,
    is_wanted: Callable[[Transaction], bool] = lambda _: True,
    local: bool = False,
) -> str | None:
    """Call `vouch` under the write lock once the bytes are gone. Returns what prevents that.

    The erasures must be committed already: only then does truncating the WAL cover them.
    """
    with store.connection() as db:
        foreign = [one for one in store.projector.foreign_tables(db) if one[:7] != "sqlite_"]
    if foreign:
        return f"the file has a table that Tallybook did not make ({foreign[0]!r}); drop it"
    with store.lock, turn(store, wait=wait_seconds > 0) as is_free:
        if not is_free:
            return _TAKEN
        may_be_mended, is_rewritten = True, False
        while True:
            with store.connection() as db:
                if (survey := _survey(store, db, targets, wait_seconds)) is None:
                    return _IN_USE
            with store.write(local=local) as transaction:
                if not is_wanted(transaction):
                    return None
                if not survey.is_of(transaction):
                    return "the ledger was replaced while its bytes were being checked"
                if not (survey.remains or survey.has_loose_text):
                    vouch(transaction)
                    return None
                # Page keys alone are put right cheaply, once. All else needs the file rewritten.
                is_mending = may_be_mended and survey.remains == "page keys"
                if survey.remains:
                    found: Remains = "page keys" if is_mending else "rows"
                    store.projector.remove_remains(transaction, targets, found)
            may_be_mended = False
            if is_rewritten:
                return "old bytes are still in the file after it was rewritten"
            if not is_mending:
                with store.connection() as db:
                    file.rewrite(db)
                is_rewritten = True


class _Survey(NamedTuple):
    db: apsw.Connection
    head: Head
    remains: Remains | None
    has_loose_text: bool

    def is_of(self, later: Transaction) -> bool:
        """False after a restore, which brings pages that the survey did not see."""
        size = self.head.checkpoint.size
        return (
            later.db is self.db
            and size <= later.head.tree.size
            and later.head.tree.event_hash(size) == self.head.hash
            and all(event.seq <= size for event, _ in later.controls.of_kind(Replacement))
        )


def _survey(
    store: Store, db: apsw.Connection, targets: list[int], wait_seconds: float
) -> _Survey | None:
    """None if a reader keeps old bytes on disk. The write lock is held only to begin the reads."""
    # Imported here, since most processes never erase.
    from concurrent.futures import ThreadPoolExecutor

    # A file that a restore has just put in place has no WAL yet.
    file.use_wal(db)
    if not wal.truncate(db, wait_seconds):
        return None
    connect = partial(file.connect_writable, store.path, create=False)
    with closing(connect()) as of_rows, closing(connect()) as of_pages:
        db.execute("BEGIN IMMEDIATE")
        try:
            if not wal.copy_into_main_file(store.path, wait_seconds):
                return None
            for reader in (of_rows, of_pages):
                reader.execute("BEGIN; SELECT count(*) FROM sqlite_schema").fetchall()
        finally:
            db.execute("ROLLBACK")
        head = load_head(of_pages, None, by_recap=True)
        # The rows are searched inside SQLite, which leaves Python free to read the pages.
        remains = partial(store.projector.remains, of_rows, targets)
        with ThreadPoolExecutor(1) as pool:
            # A process that is exiting can start no thread.
            answer: Callable[[], Remains | None] = remains
            with suppress(RuntimeError):
                answer = pool.submit(remains).result
            has_loose_text = residue.unused_space_holds_text(of_pages)
            return _Survey(db, head, answer(), has_loose_text)
