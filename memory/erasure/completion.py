"""The second step of an erasure: checking that its bytes are gone, and recording that.

It needs no knowledge of what was erased, so any writer can finish another's erasure.
"""

from contextlib import suppress

from ...ledger.base.errors import Error
from ...ledger.event import Event
from ...ledger.kinds.control import CompletionBody
from ...ledger.remembered import remembered_of
from ...ledger.snapshot import bodies_among
from ...ledger.sqlite import file, residue, wal
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...projections.tables import catalog, search

WAIT_SECONDS = 5.0
CHECKED = ("bodies", "projections", "search_index", "wal", "unused_space")
_IN_USE = "another connection is still reading the ledger, which keeps the old bytes on disk"


def finish(store: Store, wait_seconds: float = WAIT_SECONDS) -> str | None:
    """Finish every unfinished erasure. Returns what prevents that, if anything does."""
    try:
        with store.lock:
            return _finish(store, wait_seconds)
    except Error as cause:
        return str(cause).rstrip(".")


def finish_in_passing(store: Store) -> None:
    """For a writer with other business: it does not wait, and it does not fail."""
    if not store.read_only and store.open_transaction is None:
        with suppress(Error):
            _finish(store, 0)


def _finish(store: Store, wait_seconds: float) -> str | None:
    with store.read() as snapshot:
        # Only erasures committed before the WAL is truncated can be vouched for.
        pending = list(snapshot.controls.unfinished.values())
        if not pending:
            return None
        foreign = [
            one for one in catalog.foreign_tables(snapshot.db) if not one.startswith("sqlite_")
        ]
        targets = [seq for erasure in pending for seq in erasure.header.linked("erases")]
    if foreign:
        return f"the file has a table that Tallybook did not make ({foreign[0]!r}); drop it"
    for is_scrubbed in (False, True):
        with store.connection() as db:
            if is_scrubbed:
                file.rewrite(db)
            if not wal.truncate(db, wait_seconds):
                return _IN_USE
        with store.write() as transaction:
            pending = [one for one in pending if one.seq in transaction.controls.unfinished]
            if not pending:
                return None
            if not wal.copy_into_main_file(store.path, wait_seconds):
                return _IN_USE
            if _has_rows(transaction, targets):
                transaction.delete_bodies(targets)
                catalog.rebuild(transaction)
            elif not residue.unused_space_holds_text(transaction.db):
                _complete(store, transaction, pending)
                return None
    return "old bytes are still in the file after it was rewritten"


def _has_rows(transaction: Transaction, targets: list[int]) -> bool:
    db = transaction.db
    return bool(
        bodies_among(db, targets)
        or catalog.remains_of(db, targets)
        or catalog.foreign_tables(db)
        or search.has_stale_page_keys(db)
    )


def _complete(store: Store, transaction: Transaction, pending: list[Event]) -> None:
    # The witness comes first, so that no receipt exists for an erasure that a restore could undo.
    remembered = remembered_of(pending, transaction.event_as_found, transaction.controls)
    store.witness.remember(transaction.controls.ledger_id, remembered)
    links = {"completes": [erasure.seq for erasure in pending]}
    controls = transaction.controls
    recap = controls.recap() if len(pending) == len(controls.unfinished) else None
    transaction.append(CompletionBody(checked=CHECKED, recap=recap), links=links)
