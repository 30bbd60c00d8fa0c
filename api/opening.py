"""Opening a ledger for one operation, so that only a write that succeeds creates one."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from . import running
from .book import Book
from .ledger.base.errors import NotFound
from .ledger.sqlite import file
from .ledger.store import Store
from .ledger.transaction import Transaction
from .memory.core.operation import Operation
from .projections.tables.catalog import open_store

# Of the operations that take the whole store, only these have a use for a new, empty ledger.
_FILL_A_NEW_LEDGER = {"import_file", "batch"}
_LARGEST_PAGE_BYTES = 65_536


class _Rehearsed(Exception):
    """Rolls a rehearsal back."""


def run_once(path: Path, operation: Operation, arguments: dict[str, Any]) -> Any:
    """Open the ledger with no more rights than the operation needs, run it, and close."""
    try:
        book = Book(path, read_only=operation.effect == "read", create=False)
    except NotFound:
        if not (_may_create(operation) or _saves_a_choice(operation, arguments)):
            raise
        rehearsed = _rehearse(path, operation, arguments)
        if arguments.get("dry_run"):
            return rehearsed
        book = Book(path)
    with book:
        return running.run(book._store, operation, arguments)


def is_missing(path: Path) -> bool:
    """A blank file, as `mktemp` leaves or another process is just filling, is no ledger yet."""
    try:
        size = path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return True
    if not 0 < size <= _LARGEST_PAGE_BYTES:
        return size == 0
    # Switching to WAL writes one page, and the first commits go to the WAL, so only SQLite knows.
    # Opening the file as a ledger explains whatever else is wrong with it.
    with suppress(apsw.Error, UnicodeDecodeError), closing(file.connect_read_only(path)) as db:
        return file.is_blank(db)
    return False


def _may_create(operation: Operation) -> bool:
    appends = operation.runs_on is Transaction or operation.name in _FILL_A_NEW_LEDGER
    return operation.effect == "write" and appends


def _saves_a_choice(operation: Operation, arguments: dict[str, Any]) -> bool:
    """An extractor can be chosen before the first conversation."""
    return operation.name == "extract" and bool(arguments.get("save"))


def read_empty(path: Path, operation: Operation, arguments: dict[str, Any]) -> Any:
    """What a ledger with no records would answer."""
    with _throwaway(path) as store:
        return running.run(store, operation, arguments)


@contextmanager
def _throwaway(path: Path) -> Iterator[Store]:
    import tempfile

    with (
        tempfile.TemporaryDirectory(prefix="tallybook-") as folder,
        closing(open_store(Path(folder, path.name), home_folder=Path(folder))) as store,
    ):
        yield store


def _rehearse(path: Path, operation: Operation, arguments: dict[str, Any]) -> Any:
    """Try the write on a throwaway ledger, committing nothing.

    Deleting a new ledger after a refusal instead could lose another process's first write.
    """
    operation.validate(arguments)
    with _throwaway(path) as store:
        if "dry_run" in operation.parameters:
            return running.run(store, operation, arguments | {"dry_run": True})
        if _saves_a_choice(operation, arguments):
            running.run(store, operation, arguments)
        if operation.runs_on is Transaction or operation.name == "batch":
            try:
                with suppress(_Rehearsed), store.write():
                    running.run(store, operation, arguments)
                    raise _Rehearsed
            except NotFound as cause:
                raise NotFound(f"{cause} {file.no_ledger(path)}") from None
    return None
