"""Getting the WAL's content into the main file, and then off the disk."""

import time
from pathlib import Path

import apsw

from . import file


def truncate(db: apsw.Connection, wait_seconds: float) -> bool:
    """False if another connection is still using the WAL. A plain checkpoint leaves old frames."""
    deadline = time.monotonic() + wait_seconds
    # While SQLite waits for readers it keeps writers out, so it waits in short turns.
    file.wait_when_busy(db, min(wait_seconds, 0.25))
    try:
        while True:
            try:
                db.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_TRUNCATE)
                return True
            except apsw.BusyError:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.02)
    finally:
        file.wait_when_busy(db, file.BUSY_SECONDS)


def copy_into_main_file(path: Path, wait_seconds: float) -> bool:
    """For the holder of the write lock, who cannot checkpoint on its own connection."""
    deadline = time.monotonic() + wait_seconds
    db = file.connect_writable(path, create=False)
    try:
        file.prepare_for_writing(db)
        while True:
            is_busy, frames, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").get
            if not is_busy and frames == copied:
                return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.005)
    finally:
        db.close()
