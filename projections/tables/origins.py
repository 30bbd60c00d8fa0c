"""Which event answered an idempotency key or a place in an imported source."""

from collections.abc import Sequence

import apsw

from ...ledger.event import Event
from .projection import Projection, Table

_SCHEMA = """
CREATE TABLE {db}.origins (
    origin TEXT, seq INTEGER, PRIMARY KEY (origin, seq)
) STRICT, WITHOUT ROWID;
"""


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := [(event.header.origin, event.seq) for event in events if event.header.origin]:
        db.executemany("INSERT INTO origins VALUES (?, ?)", rows)


PROJECTION = Projection((Table("origins", "origin, seq", from_bodies=False),), _SCHEMA, _apply)


def every(db: apsw.Connection, origin: str) -> list[int]:
    return [seq for (seq,) in db.execute("SELECT seq FROM origins WHERE origin = ?", (origin,))]


def latest(db: apsw.Connection, origin: str) -> int | None:
    seq: int | None = db.execute("SELECT max(seq) FROM origins WHERE origin = ?", (origin,)).get
    return seq
