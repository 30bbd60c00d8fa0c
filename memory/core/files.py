"""Writing files for the owner only, whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ...ledger.base.disk import create_private, sync_folder
from ...ledger.base.errors import Conflict, Error, InvalidInput
from ...ledger.sqlite import file as ledger_file

SIDE_FILES = ("-wal", "-shm", "-journal")


def resolved(name: str | os.PathLike[str], argument: str) -> Path:
    try:
        if os.fspath(name):
            return ledger_file.resolve(name)
    except ValueError:
        pass
    raise InvalidInput(f"`{argument}` is not a valid path.")


def ledger_files(ledger: Path) -> list[Path]:
    return [ledger, *(Path(f"{ledger}{suffix}") for suffix in SIDE_FILES)]


@contextmanager
def replacing(target: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """The file takes its name when the block ends well."""
    partial = target.with_name(f".tallybook-{os.urandom(4).hex()}.partial")
    try:
        stream = create_private(partial)
    except OSError as cause:
        raise InvalidInput(f"Cannot write {target}: {cause.strerror}. Name another.") from None
    try:
        with stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        publish(partial, target, overwrite=overwrite)
    except OSError as cause:
        raise Error(f"Cannot write {target}: {cause.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def publish(partial: Path, target: Path, *, overwrite: bool = False) -> None:
    if overwrite:
        partial.replace(target)
    else:
        try:
            os.link(partial, target)
        except OSError:
            # Some file systems have no hard links, and a rename alone would overwrite.
            if os.path.lexists(target):
                raise Conflict(f"{target} appeared meanwhile, and was left as it is.") from None
            partial.rename(target)
    sync_folder(target.parent)
