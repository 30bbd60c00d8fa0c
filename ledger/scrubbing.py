"""Checking that erased content has left a file's bytes, and removing it where it has not."""

from collections.abc import Callable

from .sqlite import file, residue, wal
from .store import Store
from .transaction import Transaction

_IN_USE = "another connection is still reading the ledger, which keeps the old bytes on disk"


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
    for is_scrubbed in (False, True):
        with store.connection() as db:
            if is_scrubbed:
                file.rewrite(db)
            if not wal.truncate(db, wait_seconds):
                return _IN_USE
        with store.write(local=local) as transaction:
            if not is_wanted(transaction):
                return None
            if not wal.copy_into_main_file(store.path, wait_seconds):
                return _IN_USE
            had_rows = store.projector.remove_remains(transaction, targets)
            if not (had_rows or residue.unused_space_holds_text(transaction.db)):
                vouch(transaction)
                return None
    return "old bytes are still in the file after it was rewritten"
