"""The witness: what this home remembers about ledgers, so that a swapped file is noticed.

It is a small SQLite file, which makes updates locked and atomic on every platform.
"""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw
import msgspec
from msgspec.structs import astuple

from .base.errors import Error
from .event import encode_json
from .kinds.control import HeadRef
from .kinds.records import NoteBody
from .remembered import Act, ErasedOrigin, KeptNote, KeyChange, Mention, Remembered
from .sqlite import file, wal

_SCHEMA = """
CREATE TABLE IF NOT EXISTS heads (
    path BLOB PRIMARY KEY, ledger_id TEXT, size INTEGER, root BLOB, recorded_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS archived_heads (
    path BLOB, ledger_id TEXT, size INTEGER, root BLOB, recorded_at INTEGER
) STRICT;
CREATE TABLE IF NOT EXISTS accepted_keys (
    ledger_id TEXT, key TEXT, PRIMARY KEY (ledger_id, key)
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS key_changes (
    ledger_id TEXT, key TEXT, endorsed_by TEXT, retires INTEGER,
    UNIQUE (ledger_id, key, endorsed_by, retires)
) STRICT;
CREATE TABLE IF NOT EXISTS erased_origins (
    ledger_id TEXT, origin TEXT, kind TEXT, valid_from INTEGER, valid_to INTEGER,
    PRIMARY KEY (ledger_id, origin)
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mentions (
    ledger_id TEXT, seq INTEGER, hash BLOB, erased_seq INTEGER,
    PRIMARY KEY (ledger_id, seq, hash, erased_seq)
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS erased (
    ledger_id TEXT, seq INTEGER, hash BLOB, PRIMARY KEY (ledger_id, seq, hash)
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS acts (
    ledger_id TEXT, id TEXT, act BLOB, UNIQUE (ledger_id, id)
) STRICT;
CREATE TABLE IF NOT EXISTS notes (
    ledger_id TEXT, act TEXT, link TEXT, hash BLOB, body BLOB, UNIQUE (ledger_id, hash)
) STRICT;
CREATE INDEX IF NOT EXISTS notes_by_act ON notes (act, link);
"""
# A home that an earlier version wrote lacks it, until the first write adds what is missing.
_NEWEST_TABLE = "notes"
_FORGET_NOTE = """UPDATE notes SET body = NULL WHERE body IS NOT NULL AND ledger_id = ?1
AND (act, link) IN (SELECT act, link FROM notes WHERE ledger_id = ?1 AND hash = ?2)"""
_SCRUB_SECONDS = 5.0
_ADVANCE = """INSERT INTO heads VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT DO UPDATE SET ledger_id = ?2, size = ?3, root = ?4, recorded_at = ?5
WHERE recorded_at < ?5"""


class WitnessedHead(msgspec.Struct, frozen=True):
    head: HeadRef
    recorded_at: int


class WitnessUnavailable(Error):
    pass


def _folded(path: bytes) -> str:
    return unicodedata.normalize("NFD", os.fsdecode(path)).casefold()


def _is_same_file(one: Path, other: Path | bytes) -> bool:
    with suppress(OSError):
        return os.path.samefile(one, other)
    return False


class Witness:
    def __init__(self, home: Path) -> None:
        self.path = home / "witness.db"
        self._db: apsw.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._writable = False
        self._known_spellings: dict[Path, list[bytes]] = {}

    def close(self) -> None:
        if self._db is not None:
            self._db.close(True)
        self._db, self._writable = None, False

    def head(self, ledger_path: Path) -> WitnessedHead | None:
        query = "SELECT ledger_id, size, root, recorded_at FROM heads WHERE path = ?"
        heads = [
            WitnessedHead(HeadRef(ledger_id, size, root), recorded_at)
            for spelling in self._spellings(ledger_path)
            for ledger_id, size, root, recorded_at in self._rows(query, spelling)
        ]
        return max(heads, key=lambda one: one.recorded_at, default=None)

    def _spellings(self, ledger_path: Path) -> list[bytes]:
        """The paths that this file is known by. A disk may ignore case, and accents' encoding."""
        if known := self._known_spellings.get(ledger_path):
            return known
        found = [bytes(ledger_path)]
        if _is_same_file(ledger_path, ledger_path.with_name(ledger_path.name.swapcase())):
            wanted = _folded(found[0])
            alike = (
                one for (one,) in self._rows("SELECT path FROM heads") if _folded(one) == wanted
            )
            if not (found := [one for one in alike if _is_same_file(ledger_path, one)]):
                return [bytes(ledger_path)]
        elif not os.path.exists(ledger_path):
            return found
        self._known_spellings[ledger_path] = found
        return found

    def accepted_keys(self, ledger_id: str) -> set[str]:
        query = "SELECT key FROM accepted_keys WHERE ledger_id = ?"
        return {key for (key,) in self._rows(query, ledger_id)}

    def erased(self, ledger_id: str) -> list[tuple[int, bytes]]:
        """The (seq, hash) of every event that was erased from any copy of this ledger here."""
        return self._rows("SELECT seq, hash FROM erased WHERE ledger_id = ?", ledger_id)

    def remembered(self, ledger_id: str) -> Remembered:
        origins = (
            "SELECT origin, kind, valid_from, valid_to FROM erased_origins WHERE ledger_id = ?"
        )
        keys = (
            "SELECT key, endorsed_by, retires FROM key_changes WHERE ledger_id = ? ORDER BY rowid"
        )
        mentions = "SELECT seq, hash, erased_seq FROM mentions WHERE ledger_id = ?"
        return Remembered(
            self.erased(ledger_id),
            [ErasedOrigin(*row) for row in self._rows(origins, ledger_id)],
            [KeyChange(key, by, bool(retires)) for key, by, retires in self._rows(keys, ledger_id)],
            [Mention(*row) for row in self._rows(mentions, ledger_id)],
            *self._acts_and_notes(ledger_id),
        )

    def _acts_and_notes(self, ledger_id: str) -> tuple[list[Act], list[KeptNote]]:
        if not self._rows("SELECT 1 FROM sqlite_schema WHERE name = ?", _NEWEST_TABLE):
            return [], []
        acts = self._rows("SELECT act FROM acts WHERE ledger_id = ? ORDER BY rowid", ledger_id)
        notes = self._rows("SELECT act, link, hash, body FROM notes WHERE ledger_id = ?", ledger_id)
        try:
            return [msgspec.json.decode(act, type=Act) for (act,) in acts], [
                KeptNote(act, link, digest, body and msgspec.json.decode(body, type=NoteBody))
                for act, link, digest, body in notes
            ]
        except (ValueError, TypeError) as cause:
            raise WitnessUnavailable(f"the witness {self.path} cannot be read: {cause}") from None

    def advance(self, ledger_path: Path, head: HeadRef, recorded_at: int) -> None:
        """Forward only, by commit time: unlike size, that also rises across a restore.

        It is not synced. A witness that lags behind its ledger raises no alarm.
        """
        row = (head.ledger_id, head.size, head.root, recorded_at)
        try:
            db = self._writer()
            for spelling in self._spellings(ledger_path):
                db.execute(_ADVANCE, (spelling, *row))
        except (apsw.Error, OSError) as cause:
            raise self._unwritable(cause) from None

    def archive(self, ledger_path: Path) -> None:
        with self._synced() as db:
            query = "INSERT INTO archived_heads SELECT * FROM heads WHERE path = ?"
            db.executemany(query, [(one,) for one in self._spellings(ledger_path)])

    def accept_keys(self, ledger_id: str, keys: Iterable[str]) -> None:
        with self._synced() as db:
            query = "INSERT OR IGNORE INTO accepted_keys VALUES (?, ?)"
            db.executemany(query, ((ledger_id, key) for key in keys))

    def remember(self, ledger_id: str, more: Remembered) -> None:
        """The text of a note is kept only until that note is erased from any copy."""
        bodies = more.note_bodies()
        notes = [
            (one.act, one.link, one.hash, (body := bodies[one.act, one.link]) and encode_json(body))
            for one in more.notes
        ]
        gone = [digest for _, digest in more.erased] + [one[2] for one in notes if one[3] is None]
        with self._synced() as db:
            for table, rows in (
                ("erased VALUES (?, ?, ?)", more.erased),
                ("erased_origins VALUES (?, ?, ?, ?, ?)", map(astuple, more.origins)),
                ("key_changes VALUES (?, ?, ?, ?)", map(astuple, more.key_changes)),
                ("mentions VALUES (?, ?, ?, ?)", map(astuple, more.mentions)),
                ("acts VALUES (?, ?, ?)", ((one.id, encode_json(one)) for one in more.acts)),
                ("notes VALUES (?, ?, ?, ?, ?)", notes),
            ):
                db.executemany(f"INSERT OR IGNORE INTO {table}", ((ledger_id, *r) for r in rows))
            changes = db.total_changes()
            db.executemany(_FORGET_NOTE, ((ledger_id, digest) for digest in gone))
        if db.total_changes() > changes:
            try:
                file.rewrite(db)
                wal.truncate(db, _SCRUB_SECONDS)
            except apsw.Error as cause:
                raise self._unwritable(cause) from None

    def _drop_if_replaced(self) -> None:
        identity = file.identity(self.path)
        if identity != self._identity:
            self.close()
            self._identity = identity

    def _rows(self, query: str, *bindings: str | bytes) -> list[Any]:
        self._drop_if_replaced()
        if self._identity is None:
            return []
        try:
            if self._db is None:
                self._db = file.connect_read_only(self.path)
                if file.is_blank(self._db):
                    self.close()
                    return []
            rows = self._db.execute(query, bindings).fetchall()
            if file.is_makeshift(self._db):
                self.close()
            return rows
        except (apsw.Error, OSError, UnicodeDecodeError) as cause:
            self.close()
            raise WitnessUnavailable(f"the witness {self.path} cannot be read: {cause}") from None

    @contextmanager
    def _synced(self) -> Iterator[apsw.Connection]:
        try:
            db = self._writer()
            db.pragma("synchronous", "FULL")
            try:
                with db:
                    yield db
            finally:
                db.pragma("synchronous", "NORMAL")
        except (apsw.Error, OSError) as cause:
            raise self._unwritable(cause) from None

    def _unwritable(self, cause: Exception) -> WitnessUnavailable:
        self.close()
        return WitnessUnavailable(f"the witness {self.path} cannot be written: {cause}")

    def _writer(self) -> apsw.Connection:
        self._drop_if_replaced()
        if self._writable and self._db:
            return self._db
        self.close()
        self._db = db = file.connect_writable(self.path, create=True)
        db.transaction_mode = "IMMEDIATE"
        file.use_wal(db)
        db.pragma("synchronous", "NORMAL")
        if not db.table_exists("main", _NEWEST_TABLE):
            with db:
                db.execute(_SCHEMA)
        self._identity, self._writable = file.identity(self.path), True
        return db
