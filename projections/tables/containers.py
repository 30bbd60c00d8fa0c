"""The file and the folders that each record of a map of code lies within.

A confirmation of one of those renews the record's trust.
"""

from collections.abc import Sequence

import apsw

from ...ledger.event import Event
from ...ledger.kinds import BODIES
from .projection import Projection, Table, json_list
from .records import Selection

_SCHEMA = """
CREATE TABLE {db}.containers (
    seq INTEGER, container INTEGER, PRIMARY KEY (seq, container)
) STRICT, WITHOUT ROWID;
"""


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    inside = (event for event in events if getattr(event.body, "within", None))
    if rows := [(one.seq, seq) for one in inside for seq in one.header.linked("within")]:
        db.executemany("INSERT OR IGNORE INTO containers VALUES (?, ?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM containers WHERE seq = ?", [(event.seq,) for event in events])


_KINDS = tuple(kind for kind, body in BODIES.items() if "within" in body.__struct_fields__)
PROJECTION = Projection(
    (Table("containers", "seq, container", about=("container",)),),
    _SCHEMA,
    _apply,
    _forget,
    kinds=_KINDS,
)


def named_ending(db: apsw.Connection, selection: Selection, endings: Sequence[str]) -> list[int]:
    """The selected records of a map whose key has one of these endings."""
    source, bindings = selection.sql()
    query = f"""SELECT r.seq {source} AND EXISTS (SELECT 1 FROM containers WHERE seq = r.seq)
        AND EXISTS (SELECT 1 FROM json_each(:endings)
            WHERE substr(r.key, -length(value)) = value)"""
    return [seq for (seq,) in db.execute(query, bindings | {"endings": json_list(endings)})]


def mapped(db: apsw.Connection) -> set[int]:
    """Every record of every map, past ones too. A map's root lies within nothing."""
    query = "SELECT seq FROM containers UNION SELECT container FROM containers"
    return {seq for (seq,) in db.execute(query)}
