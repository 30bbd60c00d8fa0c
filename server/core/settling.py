"""Copying the WAL into the main file once writes pause, so that a moved or copied file is whole."""

import threading
import time
from contextlib import suppress
from pathlib import Path

import apsw

from ...ledger.sqlite import file

# Settling syncs twice, so doing it for each of a run of writes would triple their syncs.
_PAUSE_SECONDS = 0.05


class Settler:
    """It keeps its own connection, which still reaches the file after that was moved."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._db: apsw.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._lock = threading.RLock()
        self._due: float | None = None

    def nudge(self) -> None:
        """After a write, before it is answered."""
        with self._lock, suppress(apsw.Error):
            if (identity := file.identity(self._path)) not in (None, self._identity):
                self._disconnect()
                self._db = file.connect_writable(self._path, create=False)
                file.prepare_for_writing(self._db)
                self._identity = identity
            if self._due is None:
                threading.Thread(target=self._await_pause, daemon=True).start()
            self._due = time.monotonic() + _PAUSE_SECONDS

    def settle(self) -> None:
        with self._lock, suppress(apsw.Error):
            is_due, self._due = self._due is not None, None
            # The WAL beside another file at this path is no longer ours to copy.
            if is_due and self._db and file.identity(self._path) in (None, self._identity):
                self._db.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_PASSIVE)

    def close(self) -> None:
        with self._lock:
            self.settle()
            self._disconnect()

    def _disconnect(self) -> None:
        if self._db:
            self._db.close(True)
        self._db = self._identity = None

    def _await_pause(self) -> None:
        while True:
            with self._lock:
                if self._due is None or (left := self._due - time.monotonic()) <= 0:
                    return self.settle()
            time.sleep(left)
