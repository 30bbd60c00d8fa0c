"""Memories by a digest of what they say, so that storing one again finds the first."""

from collections.abc import Sequence

import apsw
import msgspec
from blake3 import blake3

from ...ledger.event import Event
from ...ledger.kinds.records import MemoryBody
from .projection import Projection, Table

_SCHEMA = """
CREATE TABLE {db}.memory_digests (
    digest INTEGER, seq INTEGER, PRIMARY KEY (digest, seq)
) STRICT, WITHOUT ROWID;
"""
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def identity(body: MemoryBody) -> bytes:
    """What makes two memories the same. Provenance is no part of it."""
    scope = (body.project, body.user, body.agent, body.run)
    return _encode_sorted((scope, body.type, body.key, body.text, sorted(body.tags), body.metadata))


def digest(body: MemoryBody) -> int:
    return int.from_bytes(blake3(identity(body)).digest(6))


def _rows(events: Sequence[Event]) -> list[tuple[int, int]]:
    return [(digest(one.body), one.seq) for one in events if isinstance(one.body, MemoryBody)]


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := _rows(events):
        db.executemany("INSERT INTO memory_digests VALUES (?, ?)", rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM memory_digests WHERE digest = ? AND seq = ?", _rows(events))


PROJECTION = Projection(
    (Table("memory_digests", "digest, seq"),), _SCHEMA, _apply, _forget, kinds=(MemoryBody.KIND,)
)


def candidates(db: apsw.Connection, wanted: int) -> list[int]:
    query = "SELECT seq FROM memory_digests WHERE digest = ? ORDER BY seq DESC"
    return [seq for (seq,) in db.execute(query, (wanted,))]
