"""Which memories are pinned."""

from collections.abc import Sequence

import apsw

from ...ledger.event import Event
from ...ledger.kinds.records import MemoryBody
from .projection import Projection, Table

_SCHEMA = "CREATE TABLE {db}.pins (seq INTEGER PRIMARY KEY) STRICT;"


def _rows(events: Sequence[Event]) -> list[tuple[int]]:
    return [(one.seq,) for one in events if isinstance(one.body, MemoryBody) and one.body.pinned]


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := _rows(events):
        db.executemany("INSERT INTO pins VALUES (?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM pins WHERE seq = ?", _rows(events))


PROJECTION = Projection((Table("pins", "seq"),), _SCHEMA, _apply, _forget, kinds=(MemoryBody.KIND,))


def every(db: apsw.Connection) -> list[int]:
    return [seq for (seq,) in db.execute("SELECT seq FROM pins")]
