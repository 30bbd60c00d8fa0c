"""The decisions whose rules name each key, so that recording a fact finds them in one look-up."""

from collections.abc import Sequence

import apsw

from ...ledger.event import Event
from ...ledger.kinds.decisions import DecisionBody
from .projection import Projection, Table

_SCHEMA = """
CREATE TABLE {db}.rule_keys (
    key TEXT, seq INTEGER, PRIMARY KEY (key, seq)
) STRICT, WITHOUT ROWID;
"""


def _rows(events: Sequence[Event]) -> list[tuple[str, int]]:
    return [
        (key, event.seq)
        for event in events
        if isinstance(event.body, DecisionBody)
        for key in sorted(event.body.rule_keys())
    ]


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := _rows(events):
        db.executemany("INSERT INTO rule_keys VALUES (?, ?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM rule_keys WHERE key = ? AND seq = ?", _rows(events))


PROJECTION = Projection(
    (Table("rule_keys", "key, seq"),), _SCHEMA, _apply, _forget, kinds=(DecisionBody.KIND,)
)


def exist(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT EXISTS (SELECT 1 FROM rule_keys)").get)


def is_named(db: apsw.Connection, key: str) -> bool:
    return db.execute("SELECT 1 FROM rule_keys WHERE key = ? LIMIT 1", (key,)).get is not None


def decisions_naming(db: apsw.Connection, key: str) -> list[int]:
    query = "SELECT seq FROM rule_keys WHERE key = ? ORDER BY seq"
    return [seq for (seq,) in db.execute(query, (key,))]


def some_keys(db: apsw.Connection, most: int = 200) -> list[str]:
    return [key for (key,) in db.execute("SELECT DISTINCT key FROM rule_keys LIMIT ?", (most,))]
