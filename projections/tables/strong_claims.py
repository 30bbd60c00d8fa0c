"""The keys that a source stronger than an agent has spoken for.

Finding a conflict reads every version of a key. This rules most keys out in one look-up first.
"""

from collections.abc import Iterator, Sequence

import apsw

from ...ledger.event import Event
from ...ledger.kinds.graph import ConfirmationBody
from ...ledger.kinds.records import FactBody
from .projection import Projection, Table
from .trust import claimed

# A confirmation's body lacks its fact's key, so it is filed under '', which matches every key.
_SCHEMA = """
CREATE TABLE {db}.strong_claims (
    key TEXT, rank INTEGER, seq INTEGER, PRIMARY KEY (key, rank, seq)
) STRICT, WITHOUT ROWID;
"""


def rows_of(events: Sequence[Event]) -> Iterator[tuple[str, int, int]]:
    for event in events:
        body = event.body
        if isinstance(body, FactBody | ConfirmationBody) and body.source_class != "agent_claimed":
            yield body.slot_key() or "", claimed(body).rank, event.seq


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := [*rows_of(events)]:
        db.executemany("INSERT INTO strong_claims VALUES (?, ?, ?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    query = "DELETE FROM strong_claims WHERE key = ? AND rank = ? AND seq = ?"
    db.executemany(query, [*rows_of(events)])


PROJECTION = Projection(
    (Table("strong_claims", "key, rank, seq"),),
    _SCHEMA,
    _apply,
    _forget,
    kinds=(FactBody.KIND, ConfirmationBody.KIND),
)


def any_above(db: apsw.Connection, key: str, rank: int) -> bool:
    # With `key IN (?, '')`, SQLite would build a temporary table for each call.
    query = """SELECT EXISTS (SELECT 1 FROM strong_claims WHERE key = ?1 AND rank > ?2)
        OR EXISTS (SELECT 1 FROM strong_claims WHERE key = '' AND rank > ?2)"""
    return bool(db.execute(query, (key, rank)).get)
