"""Headers' links, turned round: which later events point at a given one."""

from collections.abc import Iterable, Sequence
from typing import Any

import apsw

from ...ledger.event import Event
from . import names
from .projection import Projection, Table, json_list

_SCHEMA = """
CREATE TABLE {db}.links (
    target INTEGER, type TEXT, seq INTEGER, PRIMARY KEY (target, type, seq)
) STRICT, WITHOUT ROWID;
"""


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    rows = [
        (target, link_type, event.seq)
        for event in events
        if event.header.links
        for link_type, targets in event.header.all_links().items()
        # What was erased is read from the headers themselves, never from a projection.
        if link_type != "erases"
        for target in targets
    ]
    if rows:
        db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", rows)


PROJECTION = Projection(
    (Table("links", "target, type, seq", from_bodies=False, about=("target",)),), _SCHEMA, _apply
)


def sources(db: apsw.Connection, target: int, link_type: str) -> list[int]:
    """The events with such a link to the target, erased ones too, oldest first."""
    query = "SELECT seq FROM links WHERE target = ? AND type = ? ORDER BY seq"
    return names.in_sight(db, [seq for (seq,) in db.execute(query, (target, link_type))])


def incoming(db: apsw.Connection, targets: Iterable[int]) -> list[tuple[int, str, int]]:
    """Every (target, link type, source) that points at the targets."""
    query = "SELECT target, type, seq FROM links WHERE target IN (SELECT value FROM json_each(?))"
    rows: list[Any] = db.execute(query, (json_list(targets),)).fetchall()
    seen = set(names.in_sight(db, [seq for _, _, seq in rows]))
    return [(target, kind, seq) for target, kind, seq in rows if seq in seen]


def any_sql(*link_types: str) -> str:
    """A test of the record `r`: whether any event links to it in one of those ways."""
    listed = ", ".join(f"'{one}'" for one in link_types)
    return f"EXISTS (SELECT 1 FROM links WHERE target = r.seq AND type IN ({listed}))"
