"""The projections that the examined events make, in memory, as far as they are asked for."""

from collections.abc import Callable, Iterable, Sequence

import apsw

from ...ledger.event import Event
from ...projections.tables import catalog, search
from ...projections.tables.projection import Projection

EVERY = catalog.PROJECTIONS
# The search index costs as much as all the others together, and few lookups need it.
TABLES = tuple(one for one in EVERY if one is not search.PROJECTION)


class Replayed:
    """Those `begun` get the events of the shared pass. Any other costs a pass of its own."""

    def __init__(
        self,
        begun: Sequence[Projection],
        erased: dict[int, int],
        read_again: Callable[[], Iterable[list[Event]]],
    ) -> None:
        self._erased, self._read_again = erased, read_again
        self._db = apsw.Connection(":memory:")
        self._db.pragma("temp_store", "MEMORY")
        self._indexes: list[str] = []
        self._begun = begun
        self._names = {one.name for one in begun}
        self._create(begun)
        self._db.execute("BEGIN")

    def close(self) -> None:
        self._db.close()

    def see(self, events: list[Event]) -> None:
        self._apply(self._begun, events)

    def to_compare(self, projections: Sequence[Projection] = EVERY) -> apsw.Connection:
        """It may lack its indexes. Only after the pass."""
        if missing := [one for one in projections if one.name not in self._names]:
            self._create(missing)
            for events in self._read_again():
                self._apply(missing, events)
            self._names.update(one.name for one in missing)
        return self._db

    def to_query(self, projections: Sequence[Projection]) -> apsw.Connection:
        db = self.to_compare(projections)
        # Making an index over all its rows is quicker than keeping it up row by row.
        while self._indexes:
            db.execute(self._indexes.pop())
        return db

    def _create(self, projections: Sequence[Projection]) -> None:
        catalog.create(self._db, projections=projections)
        query = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL"
        for name, definition in self._db.execute(query).fetchall():
            self._db.execute(f"DROP INDEX {name}")
            self._indexes.append(str(definition))

    def _apply(self, projections: Sequence[Projection], events: list[Event]) -> None:
        if not projections:
            return
        if erased := self._erased:
            # If someone has put an erased body back, keep it out of the replay.
            events = [Event(e.header, e.hash, None) if e.seq in erased else e for e in events]
        kinds = {event.header.kind for event in events}
        for projection in projections:
            if projection.kinds is None or not kinds.isdisjoint(projection.kinds):
                projection.apply(self._db, events)
