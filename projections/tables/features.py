"""What ranking needs to know of every searchable record, packed so that all of it loads at once.

It is part of the search index. A record's row stands at its seq, and is all zeros where there is
no such record. Kinds and authors' names are held as checksums, not as text.
"""

import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from zlib import crc32

import apsw

from ...ledger.base.clock import FOREVER
from ...ledger.base.errors import tampered
from ...ledger.event import Event
from ...text import terms
from .projection import Difference

TABLE = "search_features"
# When a record ends can change, so that is not packed but read through an index on `records`.
SCHEMA = f"""
CREATE TABLE {{db}}.{TABLE} (block INTEGER PRIMARY KEY, rows BLOB NOT NULL) STRICT;
"""

# A row is the record's start, as 64 bits, and then these, as 32 bits each.
FIELDS = ("scope", "episode", "kind", "length", "first_name", "last_name")
ROW = struct.Struct(f"<q{len(FIELDS)}I")
_BLOCK_ROWS = 126  # The most that fit a page of the file.
_ROW_BYTES = ROW.size
_BLOCK_BYTES = _BLOCK_ROWS * _ROW_BYTES
_NO_ROW, _NO_BLOCK = bytes(_ROW_BYTES), bytes(_BLOCK_BYTES)


def code(word: str) -> int:
    return crc32(word.encode())


@lru_cache(64)
def _kind_code(kind: str) -> int:
    return code(kind)


def _rows(indexed: Iterable[tuple[Event, str]]) -> list[tuple[int, bytes]]:
    names: dict[str | None, tuple[int, ...]] = {None: (0, 0)}
    rows, pack, count = [], ROW.pack, terms.count
    for event, text in indexed:
        header, author = event.header, getattr(event.body, "author", None)
        if author not in names:
            names[author] = tuple(map(code, terms.of_name(str(author))))
        first, last = names[author]
        scope, episode, kind = header.scope or 0, header.episode or 0, _kind_code(header.kind)
        rows.append(
            (header.seq, pack(header.start, scope, episode, kind, count(text), first, last))
        )
    return rows


def _block(db: apsw.Connection, number: int) -> bytes:
    stored = db.execute(f"SELECT rows FROM {TABLE} WHERE block = ?", (number,)).get
    return _NO_BLOCK if stored is None else bytes(stored).ljust(_BLOCK_BYTES, b"\0")


def _span(seq: int) -> slice:
    start = seq % _BLOCK_ROWS * _ROW_BYTES
    return slice(start, start + _ROW_BYTES)


def _write(db: apsw.Connection, rows: Iterable[tuple[int, bytes]]) -> None:
    blocks: dict[int, bytearray] = {}
    for seq, row in rows:
        number, start = divmod(seq * _ROW_BYTES, _BLOCK_BYTES)
        if number not in blocks:
            blocks[number] = bytearray(_block(db, number))
        blocks[number][start : start + _ROW_BYTES] = row
    for number, block in blocks.items():
        if block == _NO_BLOCK:
            db.execute(f"DELETE FROM {TABLE} WHERE block = ?", (number,))
        else:
            db.execute(f"INSERT OR REPLACE INTO {TABLE} VALUES (?, ?)", (number, block))


def add(db: apsw.Connection, indexed: Iterable[tuple[Event, str]]) -> None:
    _write(db, _rows(indexed))


def remove(db: apsw.Connection, seqs: Iterable[int]) -> None:
    _write(db, ((seq, _NO_ROW) for seq in sorted(seqs)))


def has(db: apsw.Connection, event: Event, text: str) -> bool:
    ((seq, row),) = _rows([(event, text)])
    return _block(db, seq // _BLOCK_ROWS)[_span(seq)] == row


def held(db: apsw.Connection, seqs: Iterable[int]) -> set[int]:
    found = set()
    for number, group in groupby(sorted(seqs), lambda seq: seq // _BLOCK_ROWS):
        block = _block(db, number)
        found |= {seq for seq in group if block[_span(seq)] != _NO_ROW}
    return found


def compare(file: apsw.Connection, replay: apsw.Connection) -> Iterator[Difference]:
    sizes = f"SELECT block, length(rows) FROM {TABLE}"
    held_sizes, made_sizes = (dict(db.execute(sizes)) for db in (file, replay))
    for number in sorted(held_sizes.keys() | made_sizes.keys()):
        ours, theirs = _block(file, number), _block(replay, number)
        if ours != theirs or held_sizes.get(number) != made_sizes.get(number):
            first = number * _BLOCK_ROWS
            for seq in range(first, first + _BLOCK_ROWS):
                if (row := ours[_span(seq)]) != theirs[_span(seq)] and 0 < seq < 2**63:
                    yield Difference(TABLE, seq, in_file=row != _NO_ROW)
            yield Difference(TABLE, None, in_file=number in held_sizes)


def load(db: apsw.Connection, start: int, size: int) -> bytes:
    """The rows of seqs `start` to `size`, and a few empty ones."""
    first, skipped = divmod(start, _BLOCK_ROWS)
    blocks = [_NO_BLOCK] * (size // _BLOCK_ROWS + 1 - first)
    for number, rows in db.execute(f"SELECT block, rows FROM {TABLE} WHERE block >= ?", (first,)):
        if number - first >= len(blocks) or type(rows) is not bytes or len(rows) != _BLOCK_BYTES:
            raise tampered("The search index is damaged")
        blocks[number - first] = rows
    blocks[0] = blocks[0][skipped * _ROW_BYTES :]
    return b"".join(blocks)


def endings(db: apsw.Connection) -> tuple[str | None, str | None]:
    """The seqs of the records that end, and when each does, both joined by commas."""
    query = f"SELECT group_concat(seq), group_concat(until) FROM records WHERE until < {FOREVER}"
    seqs, times = db.execute(query).get
    return seqs, times
