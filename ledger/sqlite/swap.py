"""Putting a prepared copy in the live file's place, in one step, beside other processes."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import apsw

from ..base.disk import sync_folder
from . import file


def private_copy(source: Path) -> apsw.Connection:
    """In SQLite's own temporary file, which has no name and so cannot outlive this process."""
    copy = apsw.Connection("")
    try:
        for feature in (
            apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER,
            apsw.SQLITE_DBCONFIG_ENABLE_VIEW,
            apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA,
        ):
            copy.config(feature, 0)
        copy.pragma("secure_delete", "ON")
        with closing(file.connect_read_only(source)) as db:
            _copy_pages(db, copy)
    except BaseException:
        copy.close(True)
        raise
    return copy


@contextmanager
def locked(path: Path, copy: apsw.Connection) -> Iterator[Callable[[], None]]:
    """Keep writers out of the live file. Yields the step that puts the copy in its place.

    The copy may still be changed before that step. Without it, the live file stays as it was.
    """
    if not path.exists():
        _remove_side_files(path)
    with ExitStack() as stack:
        try:
            db = stack.enter_context(closing(file.connect_writable(path, create=True)))
            file.prepare_for_writing(db)
            transfer = db.backup("main", copy, "main")
            stack.callback(transfer.close, True)
            # Copying no page takes the write lock, which the transfer then keeps to its end.
            transfer.step(0)
        except file.DAMAGE:
            stack.close()
        else:
            yield lambda: _finish(transfer)
            return
    # No process can write a file that SQLite cannot lock, so there is no commit to lose.
    yield lambda: _replace(path, copy)


def _finish(transfer: apsw.Backup) -> None:
    transfer.step(-1)
    transfer.finish()


def _copy_pages(source: apsw.Connection, destination: apsw.Connection) -> None:
    with destination.backup("main", source, "main") as transfer:
        transfer.step(-1)


def _replace(path: Path, copy: apsw.Connection) -> None:
    beside = path.with_name(f"{path.name}.restoring")
    try:
        beside.unlink(missing_ok=True)
        with closing(file.connect_writable(beside, create=True)) as db:
            _copy_pages(copy, db)
        _remove_side_files(path)
        os.replace(beside, path)
        sync_folder(path.parent)
    finally:
        beside.unlink(missing_ok=True)


def _remove_side_files(path: Path) -> None:
    """They describe the old file's pages, and a process that still has it open would share them."""
    for suffix in ("-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            os.unlink(f"{path}{suffix}")
