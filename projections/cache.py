"""Numbers worked out from a connection's tables, kept until anything changes those tables."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import apsw

from ..ledger.snapshot import Snapshot

T = TypeVar("T")

_CACHES: WeakKeyDictionary[apsw.Connection, "Cache"] = WeakKeyDictionary()


class Cache:
    """Neither keys nor values may hold text of records or of queries: erasure cannot reach it."""

    def __init__(self, state: Hashable, lasting: dict[str, Any]) -> None:
        self.state = state
        # What stays true when the ledger grows. Its user must notice erasures itself.
        self.lasting = lasting
        self._shelves: dict[str, dict[Hashable, Any]] = {}

    def get(self, shelf: str, make: Callable[[], T], key: Hashable = None, most: int = 1) -> T:
        """A shelf keeps the `most` values that were used last."""
        values = self._shelves.setdefault(shelf, {})
        values[key] = value = values.pop(key) if key in values else make()
        if len(values) > most:
            del values[next(iter(values))]
        return cast(T, value)


def of(snapshot: Snapshot) -> Cache:
    db = snapshot.db
    # The first moves with others' commits, the second with this connection's own statements, and
    # the size falls back when a batch is undone.
    state = (db.pragma("data_version"), db.total_changes(), snapshot.size, snapshot.head.hash)
    held = _CACHES.get(db)
    if held is None or held.state != state:
        _CACHES[db] = held = Cache(state, held.lasting if held else {})
    return held


def drop(db: apsw.Connection) -> None:
    _CACHES.pop(db, None)
