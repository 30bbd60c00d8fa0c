"""The SQLite file: how it is opened, recognised and laid out."""

import os
import threading
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

import apsw

from ..base.disk import create_private, sqlite_uri
from ..base.errors import Conflict, Error, InvalidInput, NotFound, tampered

APPLICATION_ID = 0x54616C79  # "Taly"
FORMAT_VERSION = 1
BUSY_SECONDS = 120.0

TABLES = ("events", "bodies", "tree", "head")
# Only a file that follows a shared log has this one.
REPLICA_TABLE = "replica"
_INDEX = "CREATE INDEX events_by_episode ON events (episode) WHERE episode IS NOT NULL"
SCHEMA = f"""
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    recorded_at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    version INTEGER NOT NULL,
    tag TEXT NOT NULL,
    scope INTEGER,
    slot INTEGER,
    episode INTEGER,
    valid_from INTEGER,
    valid_to INTEGER,
    links TEXT,
    origin TEXT,
    control INTEGER,
    commitment BLOB NOT NULL,
    hash BLOB NOT NULL
) STRICT;
{_INDEX};
CREATE TABLE bodies (seq INTEGER PRIMARY KEY, salt BLOB NOT NULL, body TEXT NOT NULL) STRICT;
CREATE TABLE tree (node INTEGER PRIMARY KEY, hash BLOB NOT NULL) STRICT;
CREATE TABLE head (id INTEGER PRIMARY KEY CHECK (id = 1), checkpoint TEXT NOT NULL) STRICT;
CREATE TRIGGER events_no_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are immutable'); END;
CREATE TRIGGER events_no_delete BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events are immutable'); END;
CREATE TRIGGER bodies_no_update BEFORE UPDATE ON bodies
BEGIN SELECT RAISE(ABORT, 'bodies are immutable'); END;
"""

# What SQLite raises when the file's content, not the system, is at fault.
DAMAGE = (
    apsw.CorruptError,
    apsw.NotADBError,
    apsw.SQLError,
    apsw.ConstraintError,
    apsw.MismatchError,
    apsw.TooBigError,
    UnicodeDecodeError,
)

# Closing any descriptor of a file drops the process's POSIX locks on it, so no thread may
# connect between another's creating a file and closing it.
_creation_lock = threading.Lock()
_UNSHARED = "readonly_shm"
_makeshift: WeakSet[apsw.Connection] = WeakSet()


class Busy(Conflict):
    """Another writer kept the lock for longer than the caller would wait."""


def sqlite_version() -> str:
    return apsw.sqlite_lib_version()


def resolve(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def identity(path: Path) -> tuple[int, int] | None:
    """Changes when the file is deleted or another is moved into its place."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def wait_when_busy(db: apsw.Connection, seconds: float) -> None:
    """Poll briefly and at random. SQLite's own back-off starves the longest waiter."""
    deadline = 0.0

    def keep_waiting(attempts: int) -> bool:
        nonlocal deadline
        if attempts == 0:
            deadline = time.monotonic() + seconds
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.0005 + os.urandom(1)[0] / 100_000)
        return True

    db.set_busy_handler(keep_waiting)


def connect_writable(path: Path, *, create: bool) -> apsw.Connection:
    with _creation_lock:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                create_private(path).close()
        return _configured(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE))


def connect_read_only(path: Path) -> apsw.Connection:
    """Read the file and its WAL, even where the folder cannot be written."""
    db = _connect_uri(path, "mode=ro")
    try:
        with suppress(*DAMAGE):
            db.pragma("application_id")
    except (apsw.CantOpenError, apsw.ReadOnlyError):
        db.close()
        wal = Path(f"{path}-wal")
        if wal.exists() and wal.stat().st_size:
            return _connect_private_copy(path, wal)
        return _connect_uri(path, "mode=ro&immutable=1")
    except apsw.Error as cause:
        db.close()
        if not is_out_of_space(cause):
            raise
        # There is no room for the WAL's index, so SQLite keeps one in memory. It still locks.
        return _connect_uri(path, f"mode=ro&{_UNSHARED}=1")
    return db


def is_makeshift(db: apsw.Connection) -> bool:
    """Whether it was opened on a full disk. While it is open, this process cannot write."""
    return db in _makeshift


def is_out_of_space(cause: BaseException | None) -> bool:
    """A quota or a limit on a file's size is reported as a failed write."""
    failed = (apsw.SQLITE_IOERR_SHMSIZE, apsw.SQLITE_IOERR_SHMOPEN, apsw.SQLITE_IOERR_WRITE)
    return isinstance(cause, apsw.FullError) or getattr(cause, "extendedresult", None) in failed


def _connect_private_copy(path: Path, wal: Path) -> apsw.Connection:
    """`immutable=1` would silently miss the WAL's rows, so read both files from a copy."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="tallybook-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder, path.name)
        shutil.copyfile(path, copy)
        shutil.copyfile(wal, f"{copy}-wal")
        db = _connect_uri(copy, "mode=ro")
        # The first read opens all three files, which then outlive their names.
        db.pragma("application_id")
    return db


def _connect_uri(path: Path, query: str) -> apsw.Connection:
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with _creation_lock:
        db = _configured(apsw.Connection(f"{sqlite_uri(path)}?{query}", flags=flags))
    if _UNSHARED in query:
        _makeshift.add(db)
    return db


def _configured(db: apsw.Connection) -> apsw.Connection:
    wait_when_busy(db, BUSY_SECONDS)
    # A trigger or view planted in the file could copy content or answer in a table's place.
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_VIEW, 0)
    db.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
    # Temporary files would hold users' text where erasure cannot reach.
    db.pragma("temp_store", "MEMORY")
    db.pragma("secure_delete", "ON")
    return db


def use_wal(db: apsw.Connection) -> None:
    # Switching takes a lock for which SQLite does not call the busy handler.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.pragma("journal_mode", "WAL")
            return
        except apsw.BusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def prepare_for_writing(db: apsw.Connection) -> None:
    use_wal(db)
    # A commit lost under a head that was already witnessed would look like tampering.
    db.pragma("synchronous", "FULL")
    db.pragma("fullfsync", "ON")
    db.pragma("cache_size", -32_000)


def is_blank(db: apsw.Connection) -> bool:
    query = "SELECT application_id = 0 AND NOT EXISTS (SELECT 1 FROM sqlite_schema)"
    return bool(db.execute(f"{query} FROM pragma_application_id").get)


def holds_ledger(db: apsw.Connection, path: Path) -> bool:
    """False for a blank file, and an error for another program's. A damaged ledger passes."""
    try:
        if is_blank(db):
            return False
        application_id, version = db.pragma("application_id"), db.pragma("user_version")
    except DAMAGE:
        start = db.read("main", 0, 0, 100)[1]
        application_id, version = int.from_bytes(start[68:72]), int.from_bytes(start[60:64])
    if application_id != APPLICATION_ID:
        raise InvalidInput(
            f"{path} is not a Tallybook ledger. If it is another program's memory, "
            "bring it into a ledger with `tallybook import`."
        )
    if version != FORMAT_VERSION:
        raise InvalidInput(
            f"{path} has format version {version}, and this Tallybook reads version "
            f"{FORMAT_VERSION}. Upgrade Tallybook."
        )
    return True


def is_replica(db: apsw.Connection) -> bool:
    """As of the last query, which is when SQLite notices another connection's new table."""
    return db.table_exists("main", REPLICA_TABLE)


def lay_out(db: apsw.Connection) -> None:
    db.execute(SCHEMA)
    db.pragma("application_id", APPLICATION_ID)
    db.pragma("user_version", FORMAT_VERSION)


def remake_index(db: apsw.Connection) -> None:
    db.execute(f"DROP INDEX IF EXISTS events_by_episode; {_INDEX}")


def drop_virtual_tables(db: apsw.Connection, names: Container[str]) -> None:
    """Even one that SQLite cannot open, whose own tables are then left as ordinary ones."""
    query = "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND rootpage = 0"
    for name in [name for (name,) in db.execute(query) if name in names]:
        try:
            db.execute(f"DROP TABLE main.{name}")
        except DAMAGE:
            db.pragma("writable_schema", "ON")
            try:
                db.execute("DELETE FROM main.sqlite_schema WHERE name = ?", (name,))
            finally:
                db.pragma("writable_schema", "RESET")


def no_ledger(path: Path) -> NotFound:
    return NotFound(
        f"There is no ledger at {path} yet. Create one with `tallybook init` or a first write, "
        "or name another with --db."
    )


def explain_failure(cause: BaseException, path: Path) -> Error:
    if isinstance(cause, DAMAGE):
        return tampered(f"The ledger at {path} is damaged ({cause})")
    if isinstance(cause, apsw.BusyError | apsw.LockedError):
        return Busy(
            f"Another process has kept {path} busy for {BUSY_SECONDS:.0f} seconds. "
            "Nothing was written. Try again when its batch or import has ended."
        )
    return Error(
        f"Cannot use the ledger at {path}: {cause}. "
        "Check the disk's free space and the permissions of the file and its folder."
    )


def rewrite(db: apsw.Connection) -> None:
    """Write the file afresh, which drops whatever its unused space still held."""
    db.execute("VACUUM")


def write_copy(db: apsw.Connection, target: Path) -> None:
    """Unlike a copy of the pages, this leaves the file's unused space behind."""
    db.execute("VACUUM INTO ?", (str(target),))
