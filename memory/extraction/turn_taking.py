"""One run at a time asks a ledger's model, so that no turn is paid for twice."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from . import choice

_POLL_SECONDS = 0.05


@contextmanager
def holding(home: Path, ledger: Path, name: str, *, wait: bool = True) -> Iterator[bool]:
    """Yields whether it got the lock, which is SQLite's on an empty file: a crash frees it."""
    path = choice.file_for(home, ledger, name)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = apsw.Connection(str(path))
    except (OSError, apsw.Error) as cause:
        raise choice.unwritable(path, cause) from None
    with closing(db):
        while not (is_held := _took(db)) and wait:
            time.sleep(_POLL_SECONDS)
        yield is_held


def _took(db: apsw.Connection) -> bool:
    try:
        db.execute("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE").fetchall()
    except apsw.BusyError:
        return False
    return True
