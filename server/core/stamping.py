"""Stamping the head on a schedule."""

import logging
import threading
from contextlib import closing
from pathlib import Path

from ...exchange.exports import recording
from ...ledger.base.errors import Conflict, Error
from ...ledger.kinds.timestamps import TimestampBody
from ...memory.proofs.timestamps import checked_url, timestamp
from ...opening import is_missing
from ...projections.tables.catalog import open_store

log = logging.getLogger("tallybook")


class Stamper:
    def __init__(self, path: Path, url: str, seconds: float, tsa_root: str | None = None) -> None:
        from ...audit.evidence.inputs import read_roots

        # Mistakes in these are reported as the server starts.
        checked_url(url)
        read_roots(tsa_root)
        self._path, self._url, self._seconds, self._tsa_root = path, url, seconds, tsa_root
        self._stopped = threading.Event()

    def start(self) -> None:
        """On a thread that ends with the process. A stamp is committed whole or not at all."""
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._stamp_if_changed()
            except Error as cause:
                log.warning("The ledger was not stamped, and will be tried again. %s", cause)
            self._stopped.wait(self._seconds)

    def _stamp_if_changed(self) -> None:
        if is_missing(self._path):
            return
        with closing(open_store(self._path, create=False)) as store:
            with store.read() as snapshot:
                last = snapshot.event(snapshot.size).body
                # Something may have been written while the authority was being asked.
                if isinstance(last, TimestampBody) and last.size == snapshot.size - 1:
                    return
                if not recording.holds_key(store, snapshot):
                    raise Conflict("This home holds no key for it, so a stamp would take it over.")
            for warning in timestamp(store, url=self._url, tsa_root=self._tsa_root).warnings:
                log.warning("%s", warning)
