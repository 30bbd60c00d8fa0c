"""The witness: what this home remembers about ledgers, so that a swapped file is noticed.

It is a small SQLite file, which makes updates locked and atomic on every platform.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apsw
import msgspec
from msgspec.structs import astuple

from .base.errors import Error
from .kinds.control import HeadRef
from .remembered import ErasedOrigin, KeyChange, Mention, Remembered
from .sqlite import file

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
"""
_ADVANCE = """INSERT INTO heads VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT DO UPDATE SET ledger_id = ?2, size = ?3, root = ?4, recorded_at = ?5
WHERE recorded_at < ?5"""


class WitnessedHead(msgspec.Struct, frozen=True):
    head: HeadRef
    recorded_at: int


class WitnessUnavailable(Error):
    pass


class Witness:
    def __init__(self, home: Path) -> None:
        self.path = home / "witness.db"
        self._db: apsw.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._writable = False

    def close(self) -> None:
        if self._db is not None:
            self._db.close(True)
        self._db, self._writable = None, False

    def head(self, ledger_path: Path) -> WitnessedHead | None:
        query = "SELECT ledger_id, size, root, recorded_at FROM heads WHERE path = ?"
        for ledger_id, size, root, recorded_at in self._rows(query, bytes(ledger_path)):
            return WitnessedHead(HeadRef(ledger_id, size, root), recorded_at)
        return None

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
        )

    def advance(self, ledger_path: Path, head: HeadRef, recorded_at: int) -> None:
        """Forward only, by commit time: unlike size, that also rises across a restore.

        It is not synced. A witness that lags behind its ledger raises no alarm.
        """
        row = (bytes(ledger_path), head.ledger_id, head.size, head.root, recorded_at)
        try:
            self._writer().execute(_ADVANCE, row)
        except (apsw.Error, OSError) as cause:
            raise self._unwritable(cause) from None

    def archive(self, ledger_path: Path) -> None:
        with self._synced() as db:
            query = "INSERT INTO archived_heads SELECT * FROM heads WHERE path = ?"
            db.execute(query, (bytes(ledger_path),))

    def accept_keys(self, ledger_id: str, keys: Iterable[str]) -> None:
        with self._synced() as db:
            query = "INSERT OR IGNORE INTO accepted_keys VALUES (?, ?)"
            db.executemany(query, ((ledger_id, key) for key in keys))

    def remember(self, ledger_id: str, more: Remembered) -> None:
        with self._synced() as db:
            for table, rows in (
                ("erased VALUES (?, ?, ?)", more.erased),
                ("erased_origins VALUES (?, ?, ?, ?, ?)", map(astuple, more.origins)),
                ("key_changes VALUES (?, ?, ?, ?)", map(astuple, more.key_changes)),
                ("mentions VALUES (?, ?, ?, ?)", map(astuple, more.mentions)),
            ):
                db.executemany(f"INSERT OR IGNORE INTO {table}", ((ledger_id, *r) for r in rows))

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
            return self._db.execute(query, bindings).fetchall()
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
        if not db.table_exists("main", "erased"):
            with db:
                db.execute(_SCHEMA)
        self._identity, self._writable = file.identity(self.path), True
        return db
