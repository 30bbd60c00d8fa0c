"""The list of projections, and keeping a file's set of them current."""

import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import apsw

from ...ledger.base import progress
from ...ledger.event import Event
from ...ledger.snapshot import Head, Snapshot, bodies_among
from ...ledger.sqlite import file, full_text
from ...ledger.store import Follower, Store
from ...ledger.transaction import Remains, Transaction
from . import (
    containers,
    links,
    memory_digests,
    names,
    origins,
    pins,
    records,
    rule_keys,
    search,
    stamps,
    strong_claims,
    tags,
    ties,
    todos,
    trust,
    uses,
    vectors,
    versions,
)
from .projection import Projection, json_list

# Others read `records` as they apply or forget, so it comes first.
PROJECTIONS: tuple[Projection, ...] = (
    records.PROJECTION,
    names.PROJECTION,
    containers.PROJECTION,
    links.PROJECTION,
    memory_digests.PROJECTION,
    origins.PROJECTION,
    pins.PROJECTION,
    rule_keys.PROJECTION,
    search.PROJECTION,
    stamps.PROJECTION,
    strong_claims.PROJECTION,
    tags.PROJECTION,
    ties.PROJECTION,
    todos.PROJECTION,
    trust.PROJECTION,
    uses.PROJECTION,
    vectors.PROJECTION,
)
_REPLAYED = tuple(projection for projection in PROJECTIONS if projection.salvage is None)
TABLES = (*versions.TABLES, *(name for one in PROJECTIONS for name in one.table_names))
_OWN_TABLES = {*file.TABLES, file.REPLICA_TABLE, *TABLES}
_TODAY = versions.todays(PROJECTIONS)
_REPLAY_EVENTS = 256
# Taking one record out of the search index costs about as much as replaying this many.
_REPLAYS_PER_REMOVAL = 15
_ALWAYS_REMOVE_BELOW = 500


def apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    for projection in _reading(frozenset([event.header.kind for event in events])):
        projection.apply(db, events)


@lru_cache(64)
def _reading(kinds: frozenset[str]) -> list[Projection]:
    return [one for one in PROJECTIONS if one.kinds is None or kinds.intersection(one.kinds)]


def create(
    db: apsw.Connection, schema: str = "main", projections: Sequence[Projection] = PROJECTIONS
) -> None:
    for projection in projections:
        if schema == "main" or not projection.salvage:
            db.execute(projection.schema.format(db=schema))
    if schema == "main":
        versions.write(db, _TODAY)


def current_among(db: apsw.Connection, held: versions.Versions | None) -> list[Projection]:
    """The projections whose tables in the file are this version's, and so are used by reads."""
    numbers = held.of if held else {}
    return [
        one for one in PROJECTIONS if one.name in numbers and one.accepts(db, numbers[one.name])
    ]


def foreign_tables(db: apsw.Connection) -> list[str]:
    """Tables that Tallybook did not make, and so cannot erase from."""
    query = "SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY name"
    return [name for (name,) in db.execute(query) if name not in _OWN_TABLES]


def remains_of(
    db: apsw.Connection, erased: Sequence[int], projections: Sequence[Projection] = PROJECTIONS
) -> list[tuple[str, int]]:
    """The (table, seq) of all that the projections still hold of erased events' content."""
    found = []
    for projection in projections:
        for table in projection.tables:
            if table.from_bodies:
                query = f"""SELECT DISTINCT {table.seq_column} FROM main.{table.name}
                    WHERE {table.seq_column} IN (SELECT value FROM json_each(?))"""
                found += [(table.name, seq) for (seq,) in db.execute(query, (json_list(erased),))]
        if projection.holds:
            found += [(projection.name, seq) for seq in projection.holds(db, erased)]
    return found


def drop_statistics(db: apsw.Connection) -> None:
    """ANALYZE, run by another program, copies indexed values into tables of its own."""
    for name in ("sqlite_stat1", "sqlite_stat4"):
        if db.table_exists("main", name):
            db.execute(f"DROP TABLE main.{name}")


def rebuild(transaction: Transaction, projections: Sequence[Projection] = PROJECTIONS) -> None:
    """Remake the given projections. The others must be current."""
    db = transaction.db
    drop_statistics(db)
    _start_afresh(db, projections, "main")
    _replay(transaction, projections)
    for projection in PROJECTIONS:
        if projection.salvage:
            projection.salvage(db)
    versions.write(db, _TODAY)


def _drop(db: apsw.Connection, projections: Sequence[Projection], schema: str) -> None:
    for name in (name for one in projections if not one.salvage for name in one.table_names):
        db.execute(f"DROP TABLE IF EXISTS {schema}.{name}")


def _start_afresh(db: apsw.Connection, projections: Sequence[Projection], schema: str) -> None:
    _drop(db, projections, schema)
    for projection in projections:
        db.execute(projection.schema.format(db=schema))


def _replay(snapshot: Snapshot, projections: Sequence[Projection], first: int = 1) -> None:
    if any(one.kinds is None for one in projections):
        events = snapshot.events(first)
    else:
        kinds = {kind for one in projections for kind in one.kinds or ()}
        found = (snapshot.unproved_matches(first, snapshot.size, kind) for kind in kinds)
        events = map(snapshot.event, sorted(chain.from_iterable(found)))
    while batch := list(islice(events, _REPLAY_EVENTS)):
        for projection in projections:
            projection.apply(snapshot.db, batch)
        progress.report("Rebuilding", batch[-1].seq, snapshot.size)


class Projector:
    """One connection's projections.

    A reader may not change the file. So where the file's tables are another version's, it makes
    its own in the temporary schema, which SQLite searches first.
    """

    def __init__(self) -> None:
        self._has_borrowed = False
        # The connection, and its count of others' commits, when the tables were last found current.
        self._current_at: tuple[apsw.Connection, int] | None = None
        # The connection, the projections, and the head that the borrowed tables have reached.
        self._borrowed: tuple[apsw.Connection, list[Projection], Head] | None = None

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        apply(db, events)

    def erase(self, transaction: Transaction, seqs: Sequence[int]) -> None:
        """Delete these events' bodies, and all that the projections made of them."""
        if len(seqs) > max(_ALWAYS_REMOVE_BELOW, transaction.size // _REPLAYS_PER_REMOVAL):
            transaction.delete_bodies(seqs)
            rebuild(transaction)
            return
        events = [transaction.event_as_found(seq) for seq in seqs]
        transaction.delete_bodies(seqs)
        for projection in PROJECTIONS:
            projection.forget(transaction.db, events)
        drop_statistics(transaction.db)

    def remains(self, db: apsw.Connection, erased: list[int]) -> Remains | None:
        """What the tables still hold of these events."""
        # Another version's tables cannot be searched for them, and are remade with the rest.
        if (
            versions.read(db) != _TODAY
            or bodies_among(db, erased)
            or remains_of(db, erased)
            or foreign_tables(db)
        ):
            return "rows"
        return "page keys" if search.has_stale_page_keys(db) else None

    def remove_remains(self, transaction: Transaction, erased: list[int], found: Remains) -> None:
        if found == "page keys":
            full_text.remake_page_keys(transaction.db)
        else:
            transaction.delete_bodies(erased)
            rebuild(transaction)

    def foreign_tables(self, db: apsw.Connection) -> list[str]:
        return foreign_tables(db)

    def follower_for(self, store: Store) -> Follower:
        """Imported here, so that a single file never loads it."""
        from ...ledger.shared.replica import Replica

        return Replica(store, Projector)

    def prepare_to_read(self, snapshot: Snapshot) -> None:
        db = snapshot.db
        held = self._versions(db)
        stale = []
        if held is not _TODAY:
            current = current_among(db, held)
            stale = [one for one in _REPLAYED if one not in current]
        if not (reached := self._reached(snapshot, stale)):
            self._stop_borrowing(db)
            _start_afresh(db, stale, "temp")
        if stale:
            self._has_borrowed, self._borrowed = True, None
            _replay(snapshot, stale, reached + 1)
            self._borrowed = (db, stale, snapshot.head)

    def prepare_to_write(self, transaction: Transaction) -> None:
        db = transaction.db_without_waiting
        self._stop_borrowing(db)
        if (held := self._versions(db)) is _TODAY:
            return
        if held is None or held.known_kinds != versions.KNOWN_KINDS:
            transaction.refuse_unknown_kinds()
        current = current_among(db, held) if held and held.unicode == _TODAY.unicode else []
        rebuild(transaction, [one for one in PROJECTIONS if one not in current])

    def _versions(self, db: apsw.Connection) -> versions.Versions | None:
        now = db, db.execute("PRAGMA data_version").get
        if now != self._current_at and (held := versions.read(db)) != _TODAY:
            return held
        self._current_at = now
        return _TODAY

    def _reached(self, snapshot: Snapshot, stale: list[Projection]) -> int:
        """How many events the borrowed tables already hold. After an erasure or a restore, none."""
        if self._borrowed is None:
            return 0
        db, projections, head = self._borrowed
        is_same = (db, projections) == (snapshot.db, stale)
        return head.checkpoint.size if is_same and snapshot.has_only_grown_since(head) else 0

    def _stop_borrowing(self, db: apsw.Connection) -> None:
        # A rollback can bring dropped tables back, so drop them each time.
        if self._has_borrowed:
            self._borrowed = None
            _drop(db, _REPLAYED, "temp")


def open_store(
    path: str | os.PathLike[str],
    *,
    read_only: bool = False,
    create: bool = True,
    home_folder: Path | None = None,
) -> Store:
    """A ledger with its projections. Every store is opened here."""
    return Store(path, Projector(), read_only=read_only, create=create, home_folder=home_folder)
