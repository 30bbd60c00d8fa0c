"""The records' vectors, and the fingerprint of the model that made them.

They are derived data that no replay can make. So each is sealed to its record and its model, the
audit checks that ownership, and a rebuild keeps those that pass.
"""

from collections.abc import Iterable, Iterator, Sequence

import apsw
from blake3 import blake3

from ...ledger.event import Event
from . import cache, search
from .projection import Difference, Projection, json_list

# Of the built-in model. Another's vectors may have any length.
DIMENSIONS = 384

_VECTORS, _MODEL = "search_vectors", "search_model"
_COLUMNS = {
    _VECTORS: "(seq INTEGER PRIMARY KEY, seal BLOB NOT NULL, vector BLOB NOT NULL) STRICT",
    _MODEL: "(id INTEGER PRIMARY KEY CHECK (id = 1), fingerprint BLOB NOT NULL) STRICT",
}
_SCHEMA = "".join(
    f"CREATE TABLE IF NOT EXISTS {{db}}.{name} {columns};" for name, columns in _COLUMNS.items()
)


def model(db: apsw.Connection) -> bytes | None:
    """The model's fingerprint. None means that embeddings are off."""
    if not db.table_exists("main", _MODEL):
        return None
    held = db.execute(f"SELECT fingerprint FROM main.{_MODEL} LIMIT 1").get
    return held if type(held) is bytes and len(held) == 32 else None


def set_model(db: apsw.Connection, fingerprint: bytes | None) -> None:
    """One model's vectors mean nothing to another, so they go with it."""
    if fingerprint is None or fingerprint != model(db):
        db.execute(f"DELETE FROM {_VECTORS}; DELETE FROM {_MODEL}")
        if fingerprint is not None:
            db.execute(f"INSERT INTO {_MODEL} VALUES (1, ?)", (fingerprint,))


def _seal(fingerprint: bytes, event_hash: bytes, vector: bytes) -> bytes:
    return blake3(fingerprint + event_hash + vector).digest(8)


def put(db: apsw.Connection, fingerprint: bytes, made: Iterable[tuple[Event, bytes]]) -> None:
    rows = [(event.seq, _seal(fingerprint, event.hash, vector), vector) for event, vector in made]
    db.executemany(f"INSERT OR REPLACE INTO {_VECTORS} VALUES (?, ?, ?)", rows)


def read(db: apsw.Connection, seqs: Iterable[int], dimensions: int) -> Iterator[tuple[int, bytes]]:
    query = f"""SELECT seq, vector FROM main.{_VECTORS}
        WHERE seq IN (SELECT value FROM json_each(?)) AND length(vector) = ?"""
    return iter(db.execute(query, (json_list(seqs), dimensions)))


def count(db: apsw.Connection) -> int:
    return int(db.execute(f"SELECT count(*) FROM {_VECTORS}").get)


def missing(db: apsw.Connection, after: int = 0, limit: int = -1) -> list[int]:
    query = f"""SELECT seq FROM {search.INDEXED} AS indexed WHERE seq > ?
        AND NOT EXISTS (SELECT 1 FROM {_VECTORS} WHERE seq = indexed.seq) ORDER BY seq LIMIT ?"""
    return [seq for (seq,) in db.execute(query, (after, limit))]


def _unowned(
    file: apsw.Connection, index: apsw.Connection, among: Sequence[int] | None = None
) -> Iterator[int]:
    """Vectors that were not made, by this model, for a record that the index has."""
    fingerprint = model(file)
    is_indexed = f"SELECT 1 FROM {search.INDEXED} WHERE seq = ?"
    query = f"SELECT seq, seal, vector, hash FROM main.{_VECTORS} LEFT JOIN events USING (seq)"
    if among is not None:
        query += " WHERE seq IN (SELECT value FROM json_each(:among))"
    for seq, seal, vector, event_hash in file.execute(query, {"among": json_list(among or ())}):
        if not (
            fingerprint
            and type(vector) is type(event_hash) is bytes
            and seal == _seal(fingerprint, event_hash, vector)
            and index.execute(is_indexed, (seq,)).get
        ):
            yield seq


def _compare(
    file: apsw.Connection, replay: apsw.Connection, events: Sequence[Event] | None = None
) -> Iterator[Difference]:
    for seq in _unowned(file, replay, None if events is None else [one.seq for one in events]):
        yield Difference(_VECTORS, seq, in_file=True)
    if file.execute(f"SELECT count(*) FROM main.{_MODEL}").get != (model(file) is not None):
        yield Difference(_MODEL, None, in_file=True)


def _holds(db: apsw.Connection, seqs: Sequence[int]) -> set[int]:
    query = f"SELECT seq FROM main.{_VECTORS} WHERE seq IN (SELECT value FROM json_each(?))"
    return {seq for (seq,) in db.execute(query, (json_list(seqs),))}


def _delete(db: apsw.Connection, seqs: Iterable[int]) -> None:
    db.executemany(f"DELETE FROM main.{_VECTORS} WHERE seq = ?", [(seq,) for seq in seqs])
    cache.drop(db)


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    """Writes never wait for the model."""


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    _delete(db, (event.seq for event in events))


def _salvage(db: apsw.Connection) -> None:
    for name, columns in _COLUMNS.items():
        held = db.execute("SELECT sql FROM main.sqlite_schema WHERE name = ?", (name,)).get
        if held != f"CREATE TABLE {name} {columns}":
            db.execute(f"DROP TABLE main.{name}; CREATE TABLE main.{name} {columns}")
    set_model(db, model(db))
    _delete(db, _unowned(db, db))


PROJECTION = Projection(
    (),
    _SCHEMA,
    _apply,
    _forget,
    kinds=(),
    opaque_tables=tuple(_COLUMNS),
    compare=_compare,
    compare_part=_compare,
    holds=_holds,
    salvage=_salvage,
)
