"""A server's open books: one for each call in progress, kept for the next."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .book import Book
from .ledger.sqlite import file
from .memory.extraction.background import Background


class BookPool:
    """Opens nothing until it is asked, so a server can start before its ledger exists."""

    def __init__(self, path: Path, *, read_only: bool) -> None:
        self._path = path
        self._read_only = read_only
        self._idle: list[Book] = []
        self._lock = threading.Lock()
        self.extraction = Background(file.resolve(path))

    @contextmanager
    def borrow(self) -> Iterator[Book]:
        with self._lock:
            book = self._idle.pop() if self._idle else None
        if book is None:
            book = Book(self._path, read_only=self._read_only, create=False)
            book._store.after_commit.append(self.extraction.nudge)
        try:
            yield book
        finally:
            with self._lock:
                self._idle.append(book)

    def close(self) -> None:
        self.extraction.stop()
        with self._lock:
            while self._idle:
                self._idle.pop().close()
