"""Numbers worked out from a connection's tables, kept for as long as they are true."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import apsw

from ...ledger.base import bounds
from ...ledger.snapshot import Snapshot

T = TypeVar("T")
_Shelves = dict[str, dict[Hashable, tuple[int, Any]]]

# Beyond this many new events, making a value afresh is cheaper than extending it.
_MOST_NEW_EVENTS = 256
_CACHES: WeakKeyDictionary[apsw.Connection, "Cache"] = WeakKeyDictionary()


class Cache:
    """Neither keys nor values may hold text of records or of queries: erasure cannot reach it."""

    def __init__(self) -> None:
        # Kept through every change. Whoever uses it must notice erasures.
        self.lasting: dict[str, Any] = {}
        self._shelves: _Shelves = {}
        self._state: Hashable = None
        self._era: Hashable = None
        self._size, self._hash = 0, b""

    def get(
        self,
        shelf: str,
        make: Callable[[], T],
        key: Hashable = None,
        most: int = 1,
        extend: Callable[[T, int], T] | None = None,
    ) -> T:
        """A shelf keeps the `most` values that were used last.

        `extend` gets a value and the ledger's size when it was made, if events were only added.
        """
        values = self._shelves.setdefault(shelf, {})
        size, value = values.pop(key, (-1, None))
        if size != self._size:
            can_extend = size >= max(self._size - _MOST_NEW_EVENTS, 0)
            # The next caller may be another user.
            with bounds.screened_by(None):
                value = extend(value, size) if extend and can_extend else make()
        values[key] = (self._size, value)
        if len(values) > most:
            del values[next(iter(values))]
        return cast(T, value)

    def follow(self, snapshot: Snapshot) -> None:
        db, tree = snapshot.db, snapshot.head.tree
        # `data_version` changes with other connections' commits, `total_changes` with this one's
        # own statements, and the size falls when a batch is undone.
        state = (db.pragma("data_version"), db.total_changes(), snapshot.size, snapshot.head.hash)
        if state == self._state:
            return
        # Every erasure and restore is a control event, and every rebuild changes the schema.
        era = (snapshot.controls.latest, db.pragma("schema_version"))
        has_only_grown = (
            era == self._era
            and self._size < snapshot.size
            and self._size <= tree.size
            and tree.event_hash(self._size) == self._hash
        )
        if not has_only_grown:
            self._shelves.clear()
        self._state, self._era = state, era
        # Inside a batch this is not the hash at this size, so nothing made there is extended.
        self._size, self._hash = snapshot.size, snapshot.head.hash


def of(snapshot: Snapshot) -> Cache:
    cache = _CACHES.get(snapshot.db) or _CACHES.setdefault(snapshot.db, Cache())
    cache.follow(snapshot)
    return cache


def drop(db: apsw.Connection) -> None:
    _CACHES.pop(db, None)
