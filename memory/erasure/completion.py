"""The second step of an erasure: checking that its bytes are gone, and recording that.

It needs no knowledge of what was erased, so any writer can finish another's erasure.
"""

from contextlib import suppress

from ...ledger.base.errors import Error
from ...ledger.event import Event
from ...ledger.kinds.control import CompletionBody
from ...ledger.store import Store
from ...ledger.transaction import Transaction

WAIT_SECONDS = 5.0
CHECKED = ("bodies", "projections", "search_index", "wal", "unused_space")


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
        pending = list(snapshot.controls.unfinished.values())
    if not pending:
        return None
    # Every book asks as it opens, and nearly none needs this.
    from ...ledger import scrubbing

    def still_pending(transaction: Transaction) -> list[Event]:
        return [one for one in pending if one.seq in transaction.controls.unfinished]

    return scrubbing.check_gone(
        store,
        [seq for erasure in pending for seq in erasure.header.linked("erases")],
        wait_seconds,
        lambda transaction: _complete(store, transaction, still_pending(transaction)),
        is_wanted=lambda transaction: bool(still_pending(transaction)),
    )


def _complete(store: Store, transaction: Transaction, pending: list[Event]) -> None:
    # The witness comes first, so that no receipt exists for an erasure that a restore could undo.
    store.remember(transaction, pending)
    links = {"completes": [erasure.seq for erasure in pending]}
    controls = transaction.controls
    recap = controls.recap() if len(pending) == len(controls.unfinished) else None
    replica = store.replica.id if store.replica else None
    transaction.append(CompletionBody(checked=CHECKED, recap=recap, replica=replica), links=links)
