"""What earlier imports of a source wrote, and what this one has made of each place.

It lives in a temporary database, so memory stays flat. It holds hashes and ids, and no text.
"""

import apsw
import msgspec
from blake3 import blake3

from ...ledger.event import Event, encode_json, seq_of
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import EntityBody, RevisionBody
from .checking import fingerprint, kind_of

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE records (
    seq INTEGER PRIMARY KEY, id TEXT, origin TEXT, print BLOB, kind TEXT, start INTEGER,
    slot INTEGER, is_claimed INTEGER
);
CREATE INDEX by_origin ON records (origin);
CREATE INDEX by_print ON records (print, is_claimed);
CREATE INDEX erased_by_time ON records (kind, start) WHERE print IS NULL;
CREATE TABLE places (origin TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID;
CREATE TABLE entities (name BLOB PRIMARY KEY, id TEXT) WITHOUT ROWID;
CREATE TABLE erased_prints (print BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE slots (
    slot INTEGER, start INTEGER, newest INTEGER, last_read INTEGER, PRIMARY KEY (slot, start)
) WITHOUT ROWID;
BEGIN;
"""
_SEEN_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE filed (mark, seq INTEGER, PRIMARY KEY (mark, seq)) WITHOUT ROWID;
CREATE TABLE claimed (seq INTEGER PRIMARY KEY);
BEGIN;
"""
_UNDATED = -(2**63)


class Known(msgspec.Struct, frozen=True):
    """`print` is None once it is erased."""

    seq: int
    id: str
    origin: str | None
    print: bytes | None
    kind: str
    start: int | None
    slot: int | None
    is_claimed: int


class Tally:
    def __init__(self) -> None:
        self._db = apsw.Connection("")
        self._db.execute(_SCHEMA).fetchall()
        self.has_erased = False

    def close(self) -> None:
        self._db.close(True)

    def add(self, event: Event, *, is_claimed: bool, is_own: bool = True) -> None:
        """A record that is not the source's own was in the ledger first, and has no place."""
        header, body = event.header, event.body
        start, record_id, slot, mark = header.valid_from, header.id, header.slot, None
        if isinstance(body, Scoped):
            mark = fingerprint(body, start, header.valid_to)
        if isinstance(body, EntityBody):
            slot = header.seq
            self._db.execute("REPLACE INTO entities VALUES (?, ?)", (_name(body), record_id))
        elif isinstance(body, RevisionBody):
            record_id, slot = body.about, seq_of(body.about)
        origin, kind = header.origin if is_own else None, kind_of(header.kind)
        row = (header.seq, record_id, origin, mark, kind, start, slot, is_claimed)
        self._db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self.has_erased |= mark is None
        if slot is not None and is_own:
            query = "REPLACE INTO slots VALUES (?, ?, ?, NULL)"
            self._db.execute(query, (slot, _time(start), header.seq))

    def entity_named(self, body: EntityBody) -> str | None:
        query = "SELECT id FROM entities WHERE name = ?"
        record_id: str | None = self._db.execute(query, (_name(body),)).get
        return record_id

    def at(self, origin: str) -> list[Known]:
        query = "SELECT * FROM records WHERE origin = ? ORDER BY seq DESC"
        return [Known(*row) for row in self._db.execute(query, (origin,))]

    def like(self, mark: bytes) -> Known | None:
        """A record that says the same; one that no item has claimed, if there is one."""
        query = "SELECT * FROM records WHERE print = ? ORDER BY is_claimed, seq LIMIT 1"
        row = self._db.execute(query, (mark,)).get
        return Known(*row) if row else None

    def claim(self, known: Known) -> None:
        self._db.execute("UPDATE records SET is_claimed = 1 WHERE seq = ?", (known.seq,))
        if known.slot is not None and known.print is not None:
            query = "UPDATE slots SET last_read = ? WHERE slot = ? AND start = ?"
            self._db.execute(query, (known.seq, known.slot, _time(known.start)))

    def settle(self, origin: str, record_id: str | None) -> None:
        """No id means that the place is erased."""
        self._db.execute("INSERT OR REPLACE INTO places VALUES (?, ?)", (origin, record_id))

    def outcome(self, origin: str) -> list[str | None]:
        """Empty if the place was not read, or was left out."""
        query = "SELECT id FROM places WHERE origin = ?"
        return [record_id for (record_id,) in self._db.execute(query, (origin,))]

    def keep_out(self, mark: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO erased_prints VALUES (?)", (mark,))

    def is_kept_out(self, mark: bytes) -> bool:
        query = "SELECT 1 FROM erased_prints WHERE print = ?"
        return self._db.execute(query, (mark,)).get is not None

    def could_be_erased(self, kind: str, start: int | None) -> bool:
        """By kind and time, which is all that an erased record still shows."""
        query = """SELECT 1 FROM records WHERE print IS NULL AND kind = ?1 AND start IS ?2
            UNION ALL SELECT 1 FROM records WHERE origin IS NULL AND print IS NULL AND kind = ?1
            LIMIT 1"""
        return self._db.execute(query, (kind, start)).get is not None

    def unvisited_erased(self) -> list[int]:
        query = "SELECT seq FROM records WHERE print IS NULL AND NOT is_claimed"
        return [seq for (seq,) in self._db.execute(query)]

    def changed_back(self) -> list[int]:
        """Records that are the source's last word on a key, but that it superseded earlier."""
        query = """SELECT last_read FROM slots JOIN records AS wanted ON wanted.seq = last_read
            JOIN records AS held ON held.seq = newest WHERE wanted.print != held.print"""
        return [seq for (seq,) in self._db.execute(query)]


class Seen:
    """For all the files of an import: records filed under marks, and those that an item has met."""

    def __init__(self) -> None:
        self._db = apsw.Connection("")
        self._db.execute(_SEEN_SCHEMA).fetchall()

    def close(self) -> None:
        self._db.close(True)

    def file(self, mark: bytes | str, seq: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO filed VALUES (?, ?)", (mark, seq))

    def filed(self, mark: bytes | str) -> list[int]:
        return [seq for (seq,) in self._db.execute("SELECT seq FROM filed WHERE mark = ?", (mark,))]

    def claim(self, seq: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO claimed VALUES (?)", (seq,))

    def is_claimed(self, seq: int) -> bool:
        return self._db.execute("SELECT 1 FROM claimed WHERE seq = ?", (seq,)).get is not None


def _name(body: EntityBody) -> bytes:
    return blake3(encode_json((body.scope(), body.name))).digest(16)


def _time(start: int | None) -> int:
    return _UNDATED if start is None else start
