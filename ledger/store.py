"""An open ledger file: its connection, its transactions, and its ties to this home."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import apsw

from . import anchor, home
from .base.errors import Conflict, IntegrityError, InvalidInput
from .crypto.keys import Signer
from .event import Event
from .kinds.control import GenesisBody, KeyBody
from .remembered import remembered_of
from .snapshot import Head, Snapshot, load_head
from .sqlite import file
from .transaction import Projector, Transaction, before_genesis
from .walk import require_sound_chain
from .witness import Witness, WitnessedHead, WitnessUnavailable

log = logging.getLogger("tallybook")
_FAILURES = (apsw.Error, UnicodeDecodeError)


class Follower(Protocol):
    """Keeps a replica in step with its shared log. `shared/replica.py` explains each step."""

    @property
    def id(self) -> str: ...

    def refresh(self) -> None: ...

    def lock(self, wait_seconds: float) -> None: ...

    def now(self) -> int: ...

    def begin(self, transaction: Transaction) -> None: ...

    def publish(self, transaction: Transaction, head: Head) -> None: ...

    def unlock(self) -> None: ...

    def tend(self) -> None: ...

    def close(self) -> None: ...


class Parts(Projector, Protocol):
    """What a store needs from the layers above it."""

    def follower_for(self, store: "Store") -> Follower: ...


class Store:
    """Threads share one store and take turns. Processes each open their own."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        projector: Parts,
        *,
        read_only: bool = False,
        create: bool = True,
        home_folder: Path | None = None,
    ) -> None:
        self.path = file.resolve(path)
        self.read_only = read_only
        self.home = home_folder or home.home_folder()
        self.witness = Witness(self.home)
        self.lock = threading.RLock()
        # Called after each commit that added events, once the file's write lock is free.
        self.after_commit: list[Callable[[apsw.Connection], None]] = []
        self.projector = projector
        # None for a single file.
        self.replica: Follower | None = None
        self._process = os.getpid()
        self._db: apsw.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._closed = False
        self._users = 0
        # Why a store that may write has only a connection that reads.
        self._no_space: apsw.Error | None = None
        self._active: Snapshot | None = None
        self._head: Head | None = None
        self._signer: Signer | None = None
        self._accepted_signer: str | None = None
        self._chain_checked = False
        self._ready_to_write = False
        self._witness_warning: str | None = None
        try:
            db = self._open(create=create and not read_only)
            with suppress(*_FAILURES):
                self._has_changed_role(db)
            if self._is_makeshift():
                self._disconnect()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self.lock:
            self._closed = True
            if self.replica and self._process == os.getpid():
                self.replica.close()
            self._disconnect()
            self.witness.close()

    @property
    def open_transaction(self) -> Transaction | None:
        """The calling thread's transaction. Hold `lock` to ask."""
        return self._active if isinstance(self._active, Transaction) else None

    @contextmanager
    def connection(self) -> Iterator[apsw.Connection]:
        """The bare connection, with SQLite's errors explained. Nothing read here is verified."""
        with self.lock:
            self._users += 1
            try:
                yield self._connected()
            except _FAILURES as cause:
                raise file.explain_failure(cause, self.path) from cause
            finally:
                self._users -= 1
                if not self._users and self._is_makeshift():
                    self._disconnect()

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        """A verified snapshot. Inside a transaction, that transaction."""
        with self.connection() as db:
            if self._active is not None:
                yield self._active
                return
            try:
                while True:
                    if self.replica:
                        self._end(db, "ROLLBACK")
                        self.replica.refresh()
                    snapshot = self._begin_read(db)
                    if not self._has_changed_role(db):
                        break
                self._active = snapshot = self.prepared(snapshot)
                yield snapshot
            finally:
                self._end(db, "COMMIT")

    @contextmanager
    def as_it_stands(self, db: apsw.Connection) -> Iterator[Snapshot]:
        """A verified snapshot without projections, for which a replica does not catch up."""
        try:
            yield self._begin_read(db)
        finally:
            self._end(db, "COMMIT")

    def prepared(self, snapshot: Snapshot) -> Snapshot:
        """What a reader is given, with projections ready. A subclass may give another view."""
        self.projector.prepare_to_read(snapshot)
        return snapshot

    @contextmanager
    def write(
        self, *, adopting: bool = False, local: bool = False, wait_seconds: float | None = None
    ) -> Iterator[Transaction]:
        """One commit. Inside a transaction, an all-or-nothing part of it.

        `adopting` accepts a sound ledger that the witness would refuse. A `local` write adds no
        event, so a replica makes it without its shared log. `wait_seconds` is for that log's lock.
        """
        with self.connection() as db:
            if transaction := self.open_transaction:
                with transaction.nested():
                    yield transaction
                return
            self._require_writable(db)
            try:
                head = self._lock(db, adopting=adopting, local=local, wait_seconds=wait_seconds)
                self._active = transaction = self._begin_write(db, head, adopting, local)
                yield transaction
                self._commit(db, transaction)
            finally:
                self._end(db, "ROLLBACK")
                if self.replica and not local:
                    self.replica.unlock()
            if self.replica and not local:
                self.replica.tend()

    def extend(
        self, db: apsw.Connection, take: Callable[[Transaction], Head]
    ) -> anchor.Mismatch | None:
        """One commit of events that were signed elsewhere, unless this home refuses their head.

        The witness is asked only about that head: a power cut can leave a replica behind it.
        """
        self._require_writable(db)
        try:
            db.execute("BEGIN IMMEDIATE")
            witnessed = self.witnessed_head()
            self._head = before = load_head(db, self._head, by_recap=True)
            transaction = self._transaction(db, before, witnessed)
            self.projector.prepare_to_write(transaction)
            head = take(transaction)
            if mismatch := self.mismatch(head, witnessed):
                return mismatch
            self._keep(db, transaction, head)
        finally:
            self._end(db, "ROLLBACK")
        return None

    def remember(self, transaction: Transaction, events: list[Event]) -> None:
        """Tell the home of these control events, so that no restore undoes them."""
        remembered = remembered_of(events, transaction.event_as_found, transaction.controls)
        self.witness.remember(transaction.controls.ledger_id, remembered)

    def witnessed_head(self) -> WitnessedHead | None:
        try:
            return self.witness.head(self.path)
        except WitnessUnavailable as cause:
            self._warn(cause)
            return None

    def mismatch(self, head: Head, witnessed: WitnessedHead | None) -> anchor.Mismatch | None:
        """Why this home refuses the head, if it does."""
        diverges = witnessed is not None and anchor.divergence(head, witnessed.head) is not None
        if not diverges and head.signer == self._accepted_signer:
            return None
        # Keys are accepted before they sign, so reading them after the snapshot is safe.
        try:
            accepted = self.witness.accepted_keys(head.controls.ledger_id)
        except WitnessUnavailable as cause:
            self._warn(cause)
            accepted = set()
        mismatch = anchor.head_mismatch(head, witnessed.head, accepted) if witnessed else None
        mismatch = mismatch or anchor.key_mismatch(head, accepted)
        if accepted and mismatch is None:
            self._accepted_signer = head.signer
        return mismatch

    def _open(self, *, create: bool) -> apsw.Connection:
        try:
            if self.path.is_dir():
                raise InvalidInput(f"{self.path} is a folder. Name the ledger's file.")
            if not create and not self.path.exists():
                raise file.no_ledger(self.path)
            if self.read_only:
                db = file.connect_read_only(self.path)
            else:
                db = self._connect_to_write(create=create)
            self._db, self._identity = db, file.identity(self.path)
            if not file.holds_ledger(db, self.path):
                if not create:
                    raise file.no_ledger(self.path)
                self._create(db)
        except BaseException as cause:
            self._disconnect()
            if isinstance(cause, (*_FAILURES, OSError)):
                raise file.explain_failure(cause, self.path) from cause
            raise
        return db

    def _connect_to_write(self, *, create: bool) -> apsw.Connection:
        """On a full disk, a connection that reads."""
        db, self._no_space = file.connect_writable(self.path, create=create), None
        try:
            with suppress(*file.DAMAGE):
                db.pragma("application_id")
        except apsw.Error as cause:
            db.close(True)
            if not file.is_out_of_space(cause):
                raise
            self._no_space = cause
            return file.connect_read_only(self.path)
        return db

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close(True)
        self._db = self._head = self._signer = None
        self._chain_checked = self._ready_to_write = False

    def _is_makeshift(self) -> bool:
        return self._db is not None and (bool(self._no_space) or file.is_makeshift(self._db))

    def _connected(self) -> apsw.Connection:
        if self._closed:
            raise InvalidInput("This book is closed. Open it again with tallybook.open().")
        if self._process != os.getpid():
            raise InvalidInput("A book cannot be used across a fork. Open it in each process.")
        if self._db is not None and (self._active or file.identity(self.path) == self._identity):
            return self._db
        self._disconnect()
        return self._open(create=False)

    def _require_writable(self, db: apsw.Connection) -> None:
        if self.read_only:
            raise Conflict("This book was opened read-only. Open it without read_only to write.")
        if self._no_space:
            raise self._no_space
        if self._active is not None:
            raise Conflict(
                "Cannot write while this thread is still reading. Finish the read first."
            )
        if not self._ready_to_write:
            file.prepare_for_writing(db)
            if self.replica:
                # The log has every commit on disk, and a replica that loses one takes it again.
                db.pragma("synchronous", "NORMAL")
            self._ready_to_write = True

    def _has_changed_role(self, db: apsw.Connection) -> bool:
        """Another process may share or unshare the file while this one has it open."""
        if file.is_replica(db) == (self.replica is not None):
            return False
        if self.replica:
            self.replica.close()
        self.replica = None if self.replica else self.projector.follower_for(self)
        self._ready_to_write = False
        return True

    def _begin_read(self, db: apsw.Connection) -> Snapshot:
        # The witness is read first: read second, it could be ahead of an honest snapshot.
        # One retry covers a restore that landed between the two.
        for _ in range(2):
            self._end(db, "ROLLBACK")
            witnessed = self.witnessed_head()
            db.execute("BEGIN")
            self._head = head = load_head(db, self._head, by_recap=True)
            if (mismatch := self.mismatch(head, witnessed)) is None:
                return Snapshot(db, head, anchored=witnessed is not None)
        raise self._refusal(mismatch)

    def _lock(
        self, db: apsw.Connection, *, adopting: bool, local: bool, wait_seconds: float | None
    ) -> Head:
        while True:
            if self.replica and not local:
                self.replica.lock(file.BUSY_SECONDS if wait_seconds is None else wait_seconds)
            db.execute("BEGIN IMMEDIATE")
            self._head = head = load_head(db, self._head, by_recap=True)
            if not self._has_changed_role(db):
                break
            db.execute("ROLLBACK")
            self._require_writable(db)
        if adopting and self.replica:
            raise no_rewinding("adopt")
        return head

    def _begin_write(
        self, db: apsw.Connection, head: Head, adopting: bool, local: bool
    ) -> Transaction:
        witnessed = self.witnessed_head()
        if not adopting and (mismatch := self.mismatch(head, witnessed)):
            raise self._refusal(mismatch)
        if adopting or (witnessed is None and not self._chain_checked):
            require_sound_chain(db, head)
            self._chain_checked = True
        transaction = self._transaction(db, head, witnessed)
        self.projector.prepare_to_write(transaction)
        if not (self.replica and local):
            transaction.signer = self.signer_for(transaction)
            if self.replica:
                self.replica.begin(transaction)
        return transaction

    def _transaction(
        self, db: apsw.Connection, head: Head, witnessed: WitnessedHead | None
    ) -> Transaction:
        after = witnessed.recorded_at if witnessed else 0
        now = self.replica.now() if self.replica else None
        return Transaction(
            db, head, self.projector, anchored=bool(witnessed), after=after, clock_time=now
        )

    def signer_for(self, transaction: Transaction) -> Signer:
        """A key of this home that the ledger knows. Failing that, a recorded takeover."""
        controls = transaction.controls
        signer = self._signer
        if signer is None or signer.key_text not in controls.active_keys:
            signer = home.signer_for(self.home, controls)
            if signer.key_text not in controls.active_keys:
                if file.is_replica(transaction.db_without_waiting):
                    raise Conflict(
                        "This host is not enrolled, so it can only read the shared ledger. Run "
                        "`tallybook request-key` here, then `tallybook enrol-key` with that key "
                        "on a host that writes."
                    )
                transaction.append(KeyBody(key=signer.key_text))
        return signer

    def _first_signer(self, ledger_id: str) -> Signer:
        return home.create_signer(self.home, ledger_id)

    def _create(self, db: apsw.Connection) -> None:
        self._require_writable(db)
        try:
            db.execute("BEGIN IMMEDIATE")
            if not file.is_blank(db):
                return
            ledger_id = os.urandom(16).hex()
            signer = self._first_signer(ledger_id)
            witnessed = self.witnessed_head()
            file.lay_out(db)
            transaction = self._transaction(db, before_genesis(db), witnessed)
            transaction.signer = signer
            self.projector.prepare_to_write(transaction)
            abandoned = witnessed.head if witnessed else None
            transaction.append(
                GenesisBody(ledger_id=ledger_id, key=signer.key_text, abandoned=abandoned)
            )
            if abandoned:
                with suppress(WitnessUnavailable):
                    self.witness.archive(self.path)
                log.warning(
                    "The ledger that was at %s (%s, %d events) is gone. A new one starts here; "
                    "the old witness is archived.",
                    *(self.path, abandoned.ledger_id, abandoned.size),
                )
            self._commit(db, transaction)
        finally:
            self._end(db, "ROLLBACK")

    def _commit(self, db: apsw.Connection, transaction: Transaction) -> None:
        head = transaction.seal()
        if head is not None and (
            not transaction.anchored or transaction.signer is not self._signer
        ):
            self._accept_keys(transaction)
        if head is None or self.replica is None or not file.is_replica(db):
            self._keep(db, transaction, head)
        else:
            self.replica.publish(transaction, head)
            try:
                self._keep(db, transaction, head)
            except _FAILURES as cause:
                log.warning(
                    "The write is in the shared log, but not yet in %s: %s", self.path, cause
                )
        if head is not None:
            self._signer = transaction.signer

    def _keep(self, db: apsw.Connection, transaction: Transaction, head: Head | None) -> None:
        """Commit the file, and then tell the home and the listeners."""
        added = transaction.controls.since(transaction.head.checkpoint.size)
        remembered = added and remembered_of(
            added, transaction.event_as_found, transaction.controls
        )
        self._head = None
        db.execute("COMMIT")
        transaction.committed()
        self._head = head or transaction.head
        if head is not None:
            try:
                self.witness.advance(self.path, head.ref(), head.recorded_at)
                if remembered:
                    self.witness.remember(head.controls.ledger_id, remembered)
            except WitnessUnavailable as cause:
                self._warn(cause)
            for listener in self.after_commit:
                # The write is safe, so a listener's trouble must not report it as failed.
                with suppress(*_FAILURES):
                    listener(db)

    def _accept_keys(self, transaction: Transaction) -> None:
        """Before the commit, so that no reader of this home sees a key it has not accepted."""
        controls = transaction.controls
        try:
            accepted = self.witness.accepted_keys(controls.ledger_id)
            keys = {transaction.signer.key_text} if accepted else set(controls.active_keys)
            if keys - accepted:
                self.witness.accept_keys(controls.ledger_id, keys)
        except WitnessUnavailable as cause:
            self._warn(cause)

    def _end(self, db: apsw.Connection, statement: str) -> None:
        self._active = None
        if not self._closed and db.in_transaction:
            try:
                db.execute(statement)
            except apsw.Error:
                self._disconnect()

    def _refusal(self, mismatch: anchor.Mismatch | None) -> IntegrityError:
        return IntegrityError(f"The ledger at {self.path} is refused. {mismatch}")

    def _warn(self, cause: WitnessUnavailable) -> None:
        if self._witness_warning != str(cause):
            self._witness_warning = str(cause)
            log.warning("A rollback of %s would go unnoticed: %s", self.path, cause)


def no_rewinding(action: str) -> Conflict:
    return Conflict(
        f"A replica's history is its shared log's, so `{action}` is refused. To mend this replica, "
        "delete it and `join` again. To change the history, `unshare` first."
    )
