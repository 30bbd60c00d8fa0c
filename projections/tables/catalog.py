"""The list of projections, and keeping a file's set of them current."""

import os
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import apsw

from ...ledger.base import progress
from ...ledger.base.errors import Conflict
from ...ledger.event import Event, is_known
from ...ledger.snapshot import Snapshot
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from . import (
    links,
    memory_digests,
    names,
    origins,
    records,
    rule_keys,
    search,
    strong_claims,
    tags,
    ties,
    trust,
    uses,
    vectors,
)
from .projection import Projection, json_list

# Raise this with any change to what a projection holds, and with any new event kind.
VERSION = 1
UNICODE_VERSION = unicodedata.unidata_version

# Others read `records` as they apply or forget, so it comes first.
PROJECTIONS: tuple[Projection, ...] = (
    records.PROJECTION,
    names.PROJECTION,
    links.PROJECTION,
    memory_digests.PROJECTION,
    origins.PROJECTION,
    rule_keys.PROJECTION,
    search.PROJECTION,
    strong_claims.PROJECTION,
    tags.PROJECTION,
    ties.PROJECTION,
    trust.PROJECTION,
    uses.PROJECTION,
    vectors.PROJECTION,
)
_REPLAYED = tuple(projection for projection in PROJECTIONS if projection.salvage is None)
TABLES = ("projection_versions", *(name for one in PROJECTIONS for name in one.table_names))
_REPLAY_EVENTS = 256


def apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    for projection in PROJECTIONS:
        projection.apply(db, events)


def forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    for projection in PROJECTIONS:
        projection.forget(db, events)


def create(db: apsw.Connection, schema: str = "main") -> None:
    for projection in PROJECTIONS if schema == "main" else _REPLAYED:
        db.execute(projection.schema.format(db=schema))
    db.execute(
        f"CREATE TABLE {schema}.projection_versions (projections INTEGER, unicode TEXT) STRICT"
    )
    db.execute(
        f"INSERT INTO {schema}.projection_versions VALUES (?, ?)", (VERSION, UNICODE_VERSION)
    )


def drop_indexes(db: apsw.Connection) -> None:
    """For tables that will only be compared. Applying events needs none."""
    query = "SELECT name FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL"
    for (name,) in db.execute(query).fetchall():
        db.execute(f"DROP INDEX {name}")


def stored_versions(db: apsw.Connection) -> tuple[int, str] | None:
    """The projection and Unicode versions that made the file's tables."""
    try:
        rows = list(db.execute("SELECT projections, unicode FROM main.projection_versions"))
    except apsw.SQLError:
        return None
    return (rows[0][0], rows[0][1]) if len(rows) == 1 else None


def foreign_tables(db: apsw.Connection) -> list[str]:
    """Tables that Tallybook did not make, and so cannot erase from."""
    query = "SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY name"
    return [name for (name,) in db.execute(query) if name not in (*file.TABLES, *TABLES)]


def remains_of(db: apsw.Connection, erased: Sequence[int]) -> list[tuple[str, int]]:
    """The (table, seq) of all that the projections still hold of erased events' content."""
    found = []
    for projection in PROJECTIONS:
        for table in projection.tables:
            if table.from_bodies:
                query = f"""SELECT DISTINCT {table.seq_column} FROM main.{table.name}
                    WHERE {table.seq_column} IN (SELECT value FROM json_each(?))"""
                found += [(table.name, seq) for (seq,) in db.execute(query, (json_list(erased),))]
        if projection.holds:
            found += [(projection.table_names[0], seq) for seq in projection.holds(db, erased)]
    return found


def drop_statistics(db: apsw.Connection) -> None:
    """ANALYZE, run by another program, copies indexed values into tables of its own."""
    for name in ("sqlite_stat1", "sqlite_stat4"):
        if db.table_exists("main", name):
            db.execute(f"DROP TABLE main.{name}")


def rebuild(transaction: Transaction) -> None:
    drop_statistics(transaction.db)
    _remake(transaction, "main")
    for projection in PROJECTIONS:
        if projection.salvage:
            projection.salvage(transaction.db)


def _drop(db: apsw.Connection, schema: str) -> None:
    for name in ("projection_versions", *(n for one in _REPLAYED for n in one.table_names)):
        db.execute(f"DROP TABLE IF EXISTS {schema}.{name}")


def _remake(snapshot: Snapshot, schema: str) -> None:
    db = snapshot.db
    _drop(db, schema)
    create(db, schema)
    events = snapshot.events()
    while batch := list(islice(events, _REPLAY_EVENTS)):
        unknown = next((one.header for one in batch if not is_known(one.header)), None)
        if unknown and schema == "main":
            raise Conflict(
                f"{unknown.id} is a {unknown.kind!r} event from a later Tallybook. "
                "This version can read the ledger but not write it. Upgrade Tallybook."
            )
        apply(db, batch)
        progress.report("Rebuilding", batch[-1].seq, snapshot.size)


class Projector:
    """One connection's projections.

    A reader may not change the file. So where the file's tables are another version's, it makes
    its own in the temporary schema, which SQLite searches first.
    """

    def __init__(self) -> None:
        self._borrowed_for: tuple[apsw.Connection, bytes] | None = None

    def apply(self, db: apsw.Connection, events: Sequence[Event]) -> None:
        apply(db, events)

    def prepare_to_read(self, snapshot: Snapshot) -> None:
        db = snapshot.db
        versions = stored_versions(db)
        if versions and versions[0] == VERSION:
            self._stop_borrowing(db)
        elif self._borrowed_for != (db, snapshot.head.hash):
            self._borrowed_for = (db, b"")
            _remake(snapshot, "temp")
            self._borrowed_for = (db, snapshot.head.hash)

    def prepare_to_write(self, transaction: Transaction) -> None:
        self._stop_borrowing(transaction.flushed_db)
        if stored_versions(transaction.flushed_db) != (VERSION, UNICODE_VERSION):
            rebuild(transaction)

    def _stop_borrowing(self, db: apsw.Connection) -> None:
        # A rollback can bring dropped tables back, so ask SQLite instead of remembering.
        if self._borrowed_for and db.table_exists("temp", "records"):
            self._borrowed_for = (db, b"")
            _drop(db, "temp")


def open_store(
    path: str | os.PathLike[str],
    *,
    read_only: bool = False,
    create: bool = True,
    home_folder: Path | None = None,
) -> Store:
    """A ledger with its projections. Every store is opened here."""
    return Store(path, Projector(), read_only=read_only, create=create, home_folder=home_folder)
