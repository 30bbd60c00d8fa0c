"""What the graph's records join: a relation's or a merge's two ends, or a detail's entity."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import apsw
from blake3 import blake3

from ...ledger.event import Event
from ...ledger.kinds.graph import DetailBody, ObservationBody, PairBody, RelationBody
from .projection import Projection, Table, json_list
from .records import Selection

_SCHEMA = """
CREATE TABLE {db}.ties (
    seq INTEGER PRIMARY KEY, subject INTEGER NOT NULL, object INTEGER, digest INTEGER
) STRICT;
CREATE INDEX {db}.ties_by_subject ON ties (subject, digest, object);
CREATE INDEX {db}.ties_by_object ON ties (object) WHERE object IS NOT NULL;
"""


class Tie(NamedTuple):
    """For a detail, both ends are its entity."""

    seq: int
    subject: int
    object: int


def digest(text: str) -> int:
    """Of a relation's type or an observation's content."""
    return int.from_bytes(blake3(text.encode()).digest(6))


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    rows: list[tuple[int, int, int | None, int | None]] = []
    for event in events:
        body, linked = event.body, event.header.linked
        if isinstance(body, PairBody):
            said = digest(body.type) if isinstance(body, RelationBody) else None
            rows += [(event.seq, a, b, said) for a in linked("from")[:1] for b in linked("to")[:1]]
        elif isinstance(body, DetailBody):
            said = digest(body.content) if isinstance(body, ObservationBody) else None
            rows += [(event.seq, entity, None, said) for entity in linked("about")[:1]]
    if rows:
        db.executemany("INSERT INTO ties VALUES (?, ?, ?, ?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM ties WHERE seq = ?", [(event.seq,) for event in events])


PROJECTION = Projection(
    (Table("ties", "seq", about=("subject", "object")),), _SCHEMA, _apply, _forget
)


def find(
    db: apsw.Connection,
    selection: Selection,
    *,
    subjects: Iterable[int] | None = None,
    objects: Iterable[int] | None = None,
    saying: Iterable[str] | None = None,
    most: int | None = None,
) -> list[Tie]:
    """The ties of the selected records, oldest first.

    With `most`, it reads the index from its end and stops at that many, which favours newer ties.
    """
    terms, bindings = selection.terms()
    wanted: dict[Literal["subject", "object", "digest"], Iterable[int] | None] = {
        "subject": subjects,
        "object": objects,
        "digest": None if saying is None else map(digest, saying),
    }
    for column, values in wanted.items():
        if values is not None:
            terms += f" AND t.{column} IN (SELECT value FROM json_each(:{column}))"
            bindings[column] = json_list(values)
    if selection.kinds and {RelationBody.KIND, ObservationBody.KIND}.isdisjoint(selection.kinds):
        # Only those two kinds have a digest, so the index can skip an entity's thousands of them.
        terms += " AND t.digest IS NULL"
    if subjects is None and objects is None:
        tables = "records AS r CROSS JOIN ties AS t"
    else:
        index = "ties_by_object" if subjects is None else "ties_by_subject"
        tables = f"ties AS t INDEXED BY {index} CROSS JOIN records AS r NOT INDEXED"
    query = f"""SELECT t.seq, t.subject, coalesce(t.object, t.subject) FROM {tables}
        WHERE r.seq = t.seq AND {terms}"""
    if most is not None:
        columns = ("object",) if subjects is None else ("subject", "digest", "object")
        order = ", ".join(f"t.{column} DESC" for column in (*columns, "seq"))
        query += f" ORDER BY {order} LIMIT :most"
        bindings["most"] = most
    return sorted(map(Tie._make, db.execute(query, bindings)))


def crowded(db: apsw.Connection, seqs: Iterable[int], most: int) -> set[int]:
    """Those of the records with over `most` relations in one direction, ended ones included."""
    query = """SELECT value FROM json_each(?1)
        WHERE (SELECT 1 FROM ties WHERE object = value LIMIT 1 OFFSET ?2)
        OR (SELECT 1 FROM ties WHERE subject = value AND object NOT NULL LIMIT 1 OFFSET ?2)"""
    return {seq for (seq,) in db.execute(query, (json_list(seqs), most))}


def joined(db: apsw.Connection, after: int) -> str | None:
    """The seq and both ends of every later tie, all joined by commas."""
    query = """SELECT group_concat(seq || ',' || subject || ',' || coalesce(object, subject))
        FROM ties WHERE seq > ?"""
    found: str | None = db.execute(query, (after,)).get
    return found


def count_by_saying(db: apsw.Connection, seqs: Iterable[int]) -> list[tuple[int, int]]:
    """For each thing that these records say, the first that says it and how many do."""
    query = """SELECT min(seq), count(*) FROM ties WHERE seq IN (SELECT value FROM json_each(?))
        GROUP BY digest ORDER BY 1"""
    return [(seq, count) for seq, count in db.execute(query, (json_list(seqs),))]
