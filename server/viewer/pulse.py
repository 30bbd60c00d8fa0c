"""What an open page asks for again and again, to learn cheaply whether to read anew."""

import hmac
import secrets
from pathlib import Path

import msgspec

from ...ledger.base.errors import Error
from ...ledger.sqlite import file
from ..core.service import Service


class Beat(msgspec.Struct, frozen=True):
    """Each field only means something by changing.

    `server`: it was started again. `file`: any byte was written, by whatever program.
    `records`: reads may answer otherwise. `withdrawn`: text that was shown may have to go.
    """

    server: str
    file: str
    records: str
    withdrawn: str


class Pulse:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._server, self._key = secrets.token_hex(8), secrets.token_bytes(16)
        # The root that was searched, and when a record under it next begins or expires.
        self._next_change: tuple[bytes, int | None] = (b"", None)

    def take(self) -> Beat:
        """As digests, since a caller that is kept to a scope is not told the ledger's size."""
        parts = (hmac.digest(self._key, one.encode(), "sha256")[:8].hex() for one in self._state())
        return Beat(self._server, *parts)

    def _state(self) -> tuple[str, str, str]:
        path = file.resolve(self._service.path)
        stamps = f"{_stamp(path)} {_stamp(path.with_name(f'{path.name}-wal'))}"
        try:
            with self._service.books.borrow() as book, book._store.read() as snapshot:
                root = snapshot.head.checkpoint.root
                searched, due = self._next_change
                if searched != root or (due is not None and due <= snapshot.now):
                    due = snapshot.unproved_next_change(snapshot.now)
                    self._next_change = root, due
                withdrawn = f"{file.identity(path)} {len(snapshot.controls.erased)}"
                return stamps, f"{root.hex()} {due}", withdrawn
        except Error:
            # The page's own reads will say what is wrong.
            return stamps, "", ""


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    # Readers make and remove an empty WAL.
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}" if status.st_size else ""
