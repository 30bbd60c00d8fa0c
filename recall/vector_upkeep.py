"""Vectors catching up with the records. The model never runs under the write lock."""

import atexit
import logging
import threading
from collections.abc import Iterator
from pathlib import Path

import apsw

from ..ledger.base.errors import Error
from ..ledger.event import Event
from ..ledger.kinds.base import Scoped
from ..ledger.store import Store
from ..projections.tables import vectors
from ..projections.tables.catalog import open_store
from . import embedder
from .embedder import Model

log = logging.getLogger("tallybook")

_BATCH_RECORDS = 64
# A command that writes once and exits is gone by then, and so never loads the model.
_DELAY_SECONDS = 1.0
_turns: dict[Path, threading.Lock] = {}


def turn_for(path: Path) -> threading.Lock:
    """Held while catching up, so that one process does not embed a record twice."""
    return _turns.setdefault(path, threading.Lock())


def catch_up(store: Store, model: Model, after: int = 0) -> Iterator[int]:
    """Embed what lacks a vector, and yield each seq. Stop iterating to stop the work."""
    made: list[tuple[Event, bytes]] = []
    while True:
        with store.write(local=True) as transaction:
            db = transaction.db
            if vectors.model(db) != model.fingerprint:
                return
            # A record may have been erased, or the ledger restored, while the model ran.
            kept = [
                (event, vector)
                for event, vector in made
                if event.seq <= transaction.size and transaction.event(event.seq) == event
            ]
            vectors.put(db, model.fingerprint, kept)
            waiting = [transaction.event(seq) for seq in vectors.missing(db, after, _BATCH_RECORDS)]
        if not waiting:
            return
        made, after = [], waiting[-1].seq
        whole = [(event, event.body) for event in waiting if isinstance(event.body, Scoped)]
        embedded = model.embed_records([body for _, body in whole])
        for (event, _), vector in zip(whole, embedded, strict=True):
            made.append((event, vector))
            yield event.seq


class Upkeep:
    """After a connection's writes, a thread embeds them for as long as that connection is open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._exiting = threading.Event()
        self._thread: threading.Thread | None = None
        self._writer: apsw.Connection | None = None
        self._is_wanted = False
        self._done_to = 0

    def nudge(self, db: apsw.Connection) -> None:
        if vectors.model(db) is None:
            return
        with self._lock:
            if db is not self._writer:
                self._writer, self._done_to = db, 0
            self._is_wanted = True
            if self._thread is None:
                self._thread = threading.Thread(
                    target=self._run, args=(Path(db.filename),), name="vectors", daemon=True
                )
                # The model's library aborts a process that exits while it is running.
                atexit.register(self._stop)
                self._thread.start()

    def _stop(self) -> None:
        self._exiting.set()
        if thread := self._thread:
            thread.join(10)

    def _may_go_on(self) -> bool:
        return bool(self._writer) and not self._exiting.is_set()

    def _run(self, path: Path) -> None:
        while True:
            self._exiting.wait(_DELAY_SECONDS)
            with self._lock:
                if not (self._is_wanted and self._may_go_on()):
                    self._thread = None
                    atexit.unregister(self._stop)
                    return
                self._is_wanted = False
            try:
                self._catch_up(path)
            except Error as cause:
                # Recall reports the missing vectors, and `embed` the cause.
                log.debug("Vectors did not catch up: %s", cause)

    def _catch_up(self, path: Path) -> None:
        store = open_store(path, create=False)
        try:
            with store.read() as snapshot:
                # Writing where this home has no witness would record a new key.
                fingerprint = vectors.model(snapshot.db) if snapshot.anchored else None
            if fingerprint is None:
                return
            model, last = embedder.find(fingerprint, path), self._done_to
            with turn_for(path):
                if not self._may_go_on():
                    return
                for seq in catch_up(store, model, last):
                    last = seq
                    if not self._may_go_on():
                        return
            self._done_to = last
        finally:
            store.close()
