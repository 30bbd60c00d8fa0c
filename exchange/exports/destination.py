"""Where an export goes: a file or stdout, and never the ledger's own files."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ...ledger.base.errors import Conflict, InvalidInput
from ...ledger.sqlite import file as ledger_file
from ...ledger.store import Store
from ...memory.core import files

STDOUT = ("-", "/dev/stdout")


class Destination(msgspec.Struct, frozen=True):
    """`path` is None for a pipe or a terminal."""

    path: str | None
    write: Callable[[str], object]


@contextmanager
def opened(name: str, store: Store, *, overwrite: bool) -> Iterator[Destination]:
    if name in STDOUT:
        yield _stdout(store)
        sys.stdout.flush()
        return
    target = files.resolved(name, "file")
    _refuse_own_file(store, target, ledger_file.identity(target))
    if os.path.lexists(target):
        if not os.path.isfile(target):
            raise InvalidInput(f"{target} is not a regular file. Name a file, or - for stdout.")
        if not overwrite:
            raise Conflict(f"{target} already exists. Name a new file, or pass --overwrite.")
    with files.replacing(target, overwrite=overwrite) as stream:
        yield Destination(str(target), lambda text: stream.write(text.encode()))


def _refuse_own_file(store: Store, path: Path | None, identity: tuple[int, int] | None) -> None:
    own = [*files.ledger_files(store.path), *files.ledger_files(store.witness.path)]
    is_key = path is not None and path.parent == store.home / "keys"
    if is_key or path in own or (identity and identity in map(ledger_file.identity, own)):
        raise InvalidInput(f"{path or 'stdout'} is one of the ledger's own files. Name another.")


def _stdout(store: Store) -> Destination:
    path = None
    with suppress(OSError, ValueError):
        status = os.fstat(descriptor := sys.stdout.fileno())
        if stat.S_ISREG(status.st_mode):
            _refuse_own_file(store, None, (status.st_dev, status.st_ino))
            # Where the system tells, a receipt can name the file that the shell redirected to.
            redirected = Path(os.readlink(f"/dev/fd/{descriptor}"))
            if ledger_file.identity(redirected) == (status.st_dev, status.st_ino):
                path = str(redirected)
    if sys.stdout.isatty():
        return Destination(None, lambda text: sys.stdout.write(_harmless(text)))
    if not hasattr(sys.stdout, "buffer"):
        return Destination(path, sys.stdout.write)
    sys.stdout.flush()
    return Destination(path, lambda text: sys.stdout.buffer.write(text.encode()))


def _harmless(text: str) -> str:
    return "".join(
        char if char.isprintable() or char in "\n\t" else f"\\u{ord(char):04x}"
        for char in text.replace("\r\n", "\n")
    )
