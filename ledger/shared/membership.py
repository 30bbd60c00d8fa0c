"""What makes a file a replica: a mark in the file, and a private entry in this home.

The entry has the URL, password included, and the key that signs the replica's reports. It names
the file's path, so a copy of the file is no replica until it joins.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import apsw
import msgspec

from ..base import clock
from ..base.disk import create_private, sync_folder
from ..base.errors import Error
from ..crypto.keys import SEED_BYTES, Signer
from ..sqlite.file import REPLICA_TABLE

if TYPE_CHECKING:
    from .postgres import Log


class Mark(NamedTuple):
    """`checked_through` is the last erasure whose bytes were checked gone from this file."""

    replica: str
    checked_through: int


def mark_in(db: apsw.Connection) -> Mark | None:
    try:
        row = db.execute(f"SELECT replica, checked_through FROM main.{REPLICA_TABLE} LIMIT 1").get
    except apsw.SQLError:
        return None
    return Mark(*row) if row else Mark("", 0)


def put_mark(db: apsw.Connection, mark: Mark | None) -> None:
    if mark is None:
        db.execute(f"DROP TABLE IF EXISTS main.{REPLICA_TABLE}")
        return
    columns = "replica TEXT NOT NULL, checked_through INTEGER NOT NULL"
    db.execute(f"CREATE TABLE IF NOT EXISTS main.{REPLICA_TABLE} ({columns}) STRICT")
    db.execute(f"DELETE FROM {REPLICA_TABLE}; INSERT INTO {REPLICA_TABLE} VALUES (?, ?)", mark)


class Membership(msgspec.Struct, frozen=True, kw_only=True):
    path: bytes
    name: str
    url: str
    schema: str
    seed: bytes = msgspec.field(default_factory=lambda: os.urandom(SEED_BYTES))

    def __repr__(self) -> str:
        return f"<Membership {self.name}>"

    @property
    def signer(self) -> Signer:
        return Signer("replica", self.seed)

    @property
    def replica(self) -> str:
        """Its id is its public key, so nobody else can report in its name."""
        return self.signer.key.public.hex()

    def file_exists(self) -> bool:
        return os.path.exists(self.path)

    def log(self) -> "Log":
        try:
            from .postgres import Log
        except ImportError:
            raise Error(
                "A shared ledger needs psycopg. Run `pip install 'tallybook[postgres]'`."
            ) from None
        return Log(self.url, self.schema)

    def save(self, home: Path) -> None:
        target = entry_path(home, self.replica)
        partial = target.with_suffix(f".{os.urandom(4).hex()}.partial")
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            target.parent.mkdir(mode=0o700, exist_ok=True)
            with create_private(partial) as file:
                file.write(msgspec.json.encode(self))
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
            sync_folder(target.parent)
        except OSError as cause:
            raise Error(f"Cannot keep the shared log's URL in {home}: {cause.strerror}.") from None


def entry_path(home: Path, replica: str) -> Path:
    return home / "replicas" / f"{replica if replica.isalnum() else ''}.json"


def saved(home: Path, replica: str) -> Membership | None:
    try:
        return msgspec.json.decode(entry_path(home, replica).read_bytes(), type=Membership)
    except (OSError, ValueError):
        return None


def note_current(home: Path, replica: str) -> None:
    """The entry's modification time tells other processes when the replica was last current."""
    with suppress(OSError):
        os.utime(entry_path(home, replica))


def last_current(home: Path, replica: str) -> int:
    try:
        return min(entry_path(home, replica).stat().st_mtime_ns // 1000, clock.now())
    except OSError:
        return 0
