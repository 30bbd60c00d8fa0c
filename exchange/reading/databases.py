"""Reading another program's SQLite file without changing it or leaving files beside it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from ...ledger.base.disk import sqlite_uri
from ...ledger.base.errors import InvalidInput

Row = dict[str, Any]

_MAGIC = b"SQLite format 3\0"
_WAL_VERSION = b"\2"


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)


def is_database(path: Path) -> bool:
    return path.is_file() and _header(path).startswith(_MAGIC)


def uri(path: Path) -> str:
    # Even a read-only connection makes -wal and -shm files, unless told that nothing can change.
    is_at_rest = _header(path)[18:19] == _WAL_VERSION and not Path(f"{path}-wal").exists()
    return f"{sqlite_uri(path)}?{'immutable=1' if is_at_rest else 'mode=ro'}"


@contextmanager
def opened(path: Path, attached: dict[str, Path] | None = None) -> Iterator[apsw.Connection]:
    """One consistent view of the database."""
    address, written_at = uri(path), path.stat().st_mtime_ns
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(address, flags=flags)) as db:
            db.set_busy_timeout(5_000)
            db.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
            for alias, other in (attached or {}).items():
                db.execute("ATTACH ? AS ?", (uri(other), alias))
            db.execute("BEGIN")
            yield db
    except (apsw.Error, UnicodeDecodeError) as cause:
        raise InvalidInput(f"{path} cannot be read: {cause}. Nothing was imported.") from None
    if address.endswith("immutable=1") and path.stat().st_mtime_ns != written_at:
        raise InvalidInput(f"{path} changed while it was being read. Import it again.")


def tables(db: apsw.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def rows(db: apsw.Connection, query: str, *bindings: Any) -> Iterator[Row]:
    cursor = db.execute(query, bindings)
    names: list[str] = []
    for values in cursor:
        names = names or [name for name, _ in cursor.get_description()]
        yield dict(zip(names, values, strict=True))
