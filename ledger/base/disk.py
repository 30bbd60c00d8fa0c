"""Files that must stay private, and survive a crash."""

import os
from pathlib import Path, PurePath
from typing import BinaryIO
from urllib.parse import quote


def create_private(path: Path) -> BinaryIO:
    """A new file that only its owner can read. Raises FileExistsError rather than overwrite."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sqlite_uri(path: PurePath) -> str:
    """Unlike `as_uri`, it keeps a Windows share's server in the path: SQLite refuses a host."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"
