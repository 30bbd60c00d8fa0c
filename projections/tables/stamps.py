"""Where the timestamps are, and how many events each covers."""

from collections.abc import Sequence

import apsw

from ...ledger.event import Event
from ...ledger.kinds.timestamps import TimestampBody
from .projection import Projection, Table

_SCHEMA = "CREATE TABLE {db}.stamps (seq INTEGER PRIMARY KEY, size INTEGER NOT NULL) STRICT;"


def _rows(events: Sequence[Event]) -> list[tuple[int, int]]:
    return [(one.seq, one.body.size) for one in events if isinstance(one.body, TimestampBody)]


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := _rows(events):
        db.executemany("INSERT INTO stamps VALUES (?, ?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM stamps WHERE seq = ? AND size = ?", _rows(events))


PROJECTION = Projection(
    (Table("stamps", "seq"),), _SCHEMA, _apply, _forget, kinds=(TimestampBody.KIND,)
)


def around(db: apsw.Connection, seq: int) -> list[int]:
    """The last stamp before an event, and the first that covers it, as far as they exist."""
    query = """SELECT (SELECT max(seq) FROM stamps WHERE seq <= ?1),
        (SELECT seq FROM stamps WHERE seq > ?1 AND size >= ?1 ORDER BY seq LIMIT 1)"""
    return [one for one in db.execute(query, (seq,)).get if one is not None]
