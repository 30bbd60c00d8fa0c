"""Which records bear each tag."""

from collections.abc import Sequence

import apsw

from ...ledger.event import Event
from ...ledger.kinds.base import Body
from .projection import Projection, Table

_SCHEMA = """
CREATE TABLE {db}.tags (tag TEXT, seq INTEGER, PRIMARY KEY (tag, seq)) STRICT, WITHOUT ROWID;
"""


def of(body: Body | None) -> Sequence[str]:
    return getattr(body, "tags", ())


def _rows(events: Sequence[Event]) -> list[tuple[str, int]]:
    return [(tag, event.seq) for event in events for tag in getattr(event.body, "tags", ())]


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := _rows(events):
        db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM tags WHERE tag = ? AND seq = ?", _rows(events))


PROJECTION = Projection((Table("tags", "tag, seq"),), _SCHEMA, _apply, _forget)


def bearing(db: apsw.Connection, tag: str) -> list[int]:
    return [seq for (seq,) in db.execute("SELECT seq FROM tags WHERE tag = ?", (tag,))]
