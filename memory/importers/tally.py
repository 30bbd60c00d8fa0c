"""What earlier imports of a source wrote, and what this one has made of each place.

It lives in a temporary database, so memory stays flat. It holds hashes and ids, and no text.
"""

import apsw
import msgspec

from ...ledger.event import Event

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE records (
    seq INTEGER PRIMARY KEY, id TEXT, origin TEXT, print BLOB, kind TEXT, start INTEGER,
    is_claimed INTEGER
);
CREATE INDEX by_origin ON records (origin);
CREATE INDEX by_print ON records (print, is_claimed);
CREATE INDEX erased_by_time ON records (kind, start) WHERE print IS NULL;
CREATE TABLE places (origin TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID;
CREATE TABLE erased_prints (print BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE slots (
    slot INTEGER, start INTEGER, newest INTEGER, last_read INTEGER, PRIMARY KEY (slot, start)
) WITHOUT ROWID;
BEGIN;
"""
_UNDATED = -(2**63)


class Known(msgspec.Struct, frozen=True):
    """`print` is None once it is erased."""

    seq: int
    id: str
    origin: str
    print: bytes | None
    kind: str
    start: int | None
    is_claimed: int


class Tally:
    def __init__(self) -> None:
        self._db = apsw.Connection("")
        self._db.execute(_SCHEMA).fetchall()
        self.has_erased = False

    def close(self) -> None:
        self._db.close(True)

    def add(self, event: Event, fingerprint: bytes | None, *, is_claimed: bool) -> None:
        header = event.header
        row = (header.seq, header.id, header.origin, fingerprint, header.kind, header.valid_from)
        self._db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, is_claimed))
        self.has_erased |= fingerprint is None
        if header.slot is not None:
            self._db.execute(
                "INSERT OR REPLACE INTO slots VALUES (?, ?, ?, NULL)",
                (header.slot, _time(header.valid_from), header.seq),
            )

    def at(self, origin: str) -> list[Known]:
        query = "SELECT * FROM records WHERE origin = ? ORDER BY seq DESC"
        return [Known(*row) for row in self._db.execute(query, (origin,))]

    def like(self, fingerprint: bytes) -> Known | None:
        """A record that says the same; one that no item has claimed, if there is one."""
        query = "SELECT * FROM records WHERE print = ? ORDER BY is_claimed, seq LIMIT 1"
        row = self._db.execute(query, (fingerprint,)).get
        return Known(*row) if row else None

    def claim(self, known: Known, slot: int | None = None) -> None:
        self._db.execute("UPDATE records SET is_claimed = 1 WHERE seq = ?", (known.seq,))
        if slot is not None:
            query = "UPDATE slots SET last_read = ? WHERE slot = ? AND start = ?"
            self._db.execute(query, (known.seq, slot, _time(known.start)))

    def settle(self, origin: str, record_id: str | None) -> None:
        """No id means that the place is erased."""
        self._db.execute("INSERT OR REPLACE INTO places VALUES (?, ?)", (origin, record_id))

    def outcome(self, origin: str) -> list[str | None]:
        """Empty if the place was not read, or was left out."""
        query = "SELECT id FROM places WHERE origin = ?"
        return [record_id for (record_id,) in self._db.execute(query, (origin,))]

    def keep_out(self, fingerprint: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO erased_prints VALUES (?)", (fingerprint,))

    def is_kept_out(self, fingerprint: bytes) -> bool:
        query = "SELECT 1 FROM erased_prints WHERE print = ?"
        return self._db.execute(query, (fingerprint,)).get is not None

    def could_be_erased(self, kind: str, start: int | None) -> bool:
        """By kind and time, which is all that an erased record still shows."""
        query = "SELECT 1 FROM records WHERE print IS NULL AND kind = ? AND start IS ? LIMIT 1"
        return self._db.execute(query, (kind, start)).get is not None

    def has_unvisited_erased(self) -> bool:
        query = "SELECT 1 FROM records WHERE print IS NULL AND NOT is_claimed LIMIT 1"
        return self._db.execute(query).get is not None

    def changed_back(self) -> list[int]:
        """Records that are the source's last word on a key, but that it superseded earlier."""
        query = """SELECT last_read FROM slots JOIN records AS wanted ON wanted.seq = last_read
            JOIN records AS held ON held.seq = newest WHERE wanted.print != held.print"""
        return [seq for (seq,) in self._db.execute(query)]


def _time(start: int | None) -> int:
    return _UNDATED if start is None else start
