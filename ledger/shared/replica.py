"""Keeping one store in step with the shared log.

A write locks the log's head, catches up, runs here, commits there, and then commits here. The log
is always ahead or level, so a crash at any point is mended by catching up.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import apsw

from .. import home, scrubbing
from ..base import clock, staleness
from ..base.errors import Conflict, Error
from ..controls import Controls
from ..snapshot import Head, read_checkpoint
from ..sqlite import file
from ..store import Parts, Store
from ..transaction import Transaction
from . import following, membership, reports
from .membership import Mark, Membership
from .rows import LogHead, LogUnavailable, refused, rows_in, still_open

if TYPE_CHECKING:
    from .postgres import Log

log = logging.getLogger("tallybook")

# How long a writer tries to learn the fate of a commit whose answer was lost.
ASK_AGAIN_SECONDS = 5.0
_TURN_SECONDS = 0.05
_WARN_EVERY_SECONDS = 60.0
# After a failure that took time, reads leave that work alone for this many times as long.
_REST = 4
# Further behind than this, a writer catches up before it keeps the other hosts waiting.
_FAR_BEHIND = 1000


class Replica:
    def __init__(self, store: Store, make_parts: Callable[[], Parts]) -> None:
        self._store, self._make_parts = store, make_parts
        # The same file opened to write, where `store` may only read.
        self._keeper: Store | None = None
        self._id: str | None = None
        self._member: Membership | None = None
        self._log: Log | None = None
        self._locked: LogHead | None = None
        self._has_reports = False
        self._is_tending = False
        # The control events that were last found to leave nothing to do.
        self._tended: Controls | None = None
        self._noted_at = self._warned_at = -_WARN_EVERY_SECONDS
        self._resting_until = self._tend_after = 0.0
        self._current_at = self._clock_offset = 0
        # Why the last read could not catch up.
        self.stale: staleness.Stale | None = None
        self._outage = ""

    def close(self) -> None:
        self._forget()
        if self._keeper:
            self._keeper.close()
        self._keeper = None

    @property
    def id(self) -> str:
        return self._id or ""

    @property
    def member(self) -> Membership | None:
        return self._member

    def log(self) -> "Log":
        """The mark is read each time: another process may have joined or unshared the file."""
        with self._store.connection() as db:
            mark = membership.mark_in(db) or Mark("", 0)
        if mark.replica != self._id or self._log is None:
            self._forget()
            self._id = mark.replica
            member = membership.saved(self._store.home, mark.replica)
            if member is None or member.path != bytes(self._store.path):
                raise LogUnavailable(
                    "this file is a replica of a shared ledger, but has not joined it at this "
                    "path and in this home (`tallybook join URL` does that)"
                )
            self._member, self._log = member, member.log()
        return self._log

    def refresh(self) -> None:
        """Before a read. Without the log, the read goes on and says how old it is."""
        if self._is_tending:
            return
        if time.monotonic() >= self._resting_until:
            started = time.monotonic()
            try:
                self.catch_up()
            except (LogUnavailable, Conflict) as cause:
                if self._is_single():
                    return
                self._forget()
                self._outage = str(cause).rstrip(".")
                # A refused connection costs nothing, so the next read tries again.
                if (spent := time.monotonic() - started) > 1:
                    self._resting_until = time.monotonic() + _REST * spent
            else:
                self.stale = None
                self.tend()
                return
        self._report_age()

    def catch_up(self) -> None:
        with self._store.connection() as db:
            # This file first: read second, it could be ahead of an honest answer.
            ours = read_checkpoint(db).note
            theirs = still_open(self.log().head())
            if theirs.checkpoint != ours:
                try:
                    self._writer()._follow(following.checkpoint_of(theirs).size)
                except Error as cause:
                    # A full or read-only disk leaves the replica as stale as an outage does.
                    if type(cause) is not Error:
                        raise
                    raise LogUnavailable(f"this replica cannot catch up. {cause}") from cause
        self._has_reports = theirs.has_reports
        self._note_current()

    def lock(self, wait_seconds: float) -> None:
        """Before a write, which then sees all that any host has written."""
        try:
            with self._store.connection() as db:
                shared = self.log()
                self._locked = head = still_open(shared.lock(wait_seconds))
                ours = read_checkpoint(db)
                if head.checkpoint != ours.note:
                    if following.checkpoint_of(head).size > ours.size + _FAR_BEHIND:
                        self.unlock()
                        self.catch_up()
                        self._locked = head = still_open(shared.lock(wait_seconds))
                    self._take(db, head)
        except LogUnavailable as cause:
            self._forget()
            if not self._is_single():
                raise _unwritten(cause) from None
            return
        self._resting_until = 0.0
        self._note_current()
        if abs(head.clock - clock.now()) > clock.DRIFT:
            raise Conflict(
                f"This host's clock says {clock.to_text(clock.now())}, more than five minutes "
                "from the database's. Nothing was written. Correct whichever is wrong."
            )
        self._clock_offset = head.clock - clock.now()

    def now(self) -> int:
        """By the database's clock, so that one fast host does not date the others' commits."""
        return clock.now() + (self._clock_offset if self._locked else 0)

    def begin(self, transaction: Transaction) -> None:
        if self._locked and self._locked.has_reports and self._log:
            try:
                reports.record(transaction, self._log.reports(), self._log.place)
            except LogUnavailable as cause:
                raise _unwritten(cause) from None

    def publish(self, transaction: Transaction, head: Head) -> None:
        """The commit that counts. The file's own follows it."""
        if self._locked is None or (shared := self._log) is None:
            raise _unwritten(LogUnavailable("this replica does not hold the shared log's lock"))
        before = transaction.head.checkpoint.size
        added = transaction.controls.since(before)
        erased = [seq for event in added for seq in event.header.linked("erases") if seq <= before]
        try:
            shared.append(rows_in(transaction.db, before), head.checkpoint.note, erased)
        except LogUnavailable as cause:
            raise _unwritten(cause) from None
        try:
            shared.commit()
        except LogUnavailable as cause:
            if not _was_committed(shared, head, cause):
                raise _unwritten(cause) from None
        self._locked, self._has_reports = None, False

    def unlock(self) -> None:
        self._locked = None
        if self._log:
            self._log.release()

    def tend(self) -> None:
        """Check this file for erasures made anywhere, and get that recorded. It never fails."""
        if self._is_tending or time.monotonic() < self._tend_after:
            return
        started, self._is_tending = time.monotonic(), True
        try:
            if not self._tend():
                self._tend_after = time.monotonic() + _REST * _slow_part(started)
        except Error as cause:
            self._tend_after = time.monotonic() + _REST * _slow_part(started)
            log.debug("The replica's erasures are not all checked and reported: %s", cause)
        finally:
            self._is_tending = False

    def _tend(self) -> bool:
        with self._store.connection() as db, self._store.as_it_stands(db) as snapshot:
            controls = snapshot.controls
            is_same = self._tended is not None and self._tended.loaded[-1] == controls.loaded[-1]
            if is_same and not self._has_reports:
                return True
            last, mark = reports.last_erasure(controls), membership.mark_in(db)
            if mark is None or self._member is None:
                return True
            event_hash = snapshot.head.tree.event_hash(last) if last else b""
            report = reports.signed(self._member, controls.ledger_id, last, event_hash)
            recorded = reports.standings(controls)
            # Until a replica is recorded, no receipt waits for it.
            is_awaited = any(one.checked_through < last for one in recorded.values())
        if mark.checked_through < last and not self._writer()._check_bytes(mark, controls):
            return False
        own, shared = recorded.get(mark.replica), self.log()
        if not (is_same or (own and own.checked_through >= last) or report in shared.reports()):
            try:
                still_open(shared.lock(0))
                shared.post(mark.replica, report)
                shared.commit()
            finally:
                shared.release()
            self._has_reports = True
        if self._has_reports and is_awaited and holds_key(self._store.home, controls):
            self._writer()._record_reports()
        self._tended, self._has_reports = controls, False
        return True

    def erased_by_now(self) -> dict[int, int]:
        """For an audit, whose own snapshot may be older than the rows that it compares."""
        self._writer().catch_up()
        store = self._writer()._store
        with store.connection() as db, store.as_it_stands(db) as snapshot:
            return snapshot.controls.erased

    def current_as_of(self) -> int:
        with self._store.connection() as db:
            query = "SELECT recorded_at FROM events ORDER BY seq DESC LIMIT 1"
            written: int = min(db.execute(query).get or 0, clock.now())
        return max(written, self._current_at, membership.last_current(self._store.home, self.id))

    def _check_bytes(self, mark: Mark, controls: Controls) -> bool:
        store, last = self._store, reports.last_erasure(controls)
        targets = [seq for seq, by in controls.erased.items() if by > mark.checked_through]

        def vouch(transaction: Transaction) -> None:
            # The home keeps some notes' text, and a crash may have kept it from being told.
            erasures = sorted({controls.erased[seq] for seq in targets})
            store.remember(transaction, [transaction.event(seq) for seq in erasures])
            if membership.mark_in(transaction.db) == mark:
                membership.put_mark(transaction.db, Mark(mark.replica, last))

        return scrubbing.check_gone(store, targets, 0, vouch, local=True) is None

    def _record_reports(self) -> None:
        """A write records them as it begins, so an empty one will do."""
        with self._store.write(wait_seconds=0) as transaction:
            if transaction.size == transaction.head.checkpoint.size and self._log:
                self._log.clear_reports()
                self._log.commit()

    def _writer(self) -> "Replica":
        """This replica, or the same one on a store that can write."""
        store = self._store
        if not store.read_only:
            return self
        if self._keeper is None:
            parts = self._make_parts()
            self._keeper = Store(store.path, parts, create=False, home_folder=store.home)
        if (writer := replica_of(self._keeper)) is None:
            raise LogUnavailable("this file is no longer a replica")
        # It works for this one, and so has no chores of its own.
        writer._is_tending = True
        return writer

    def _follow(self, size: int) -> None:
        """Catch up to at least that size, unless another process on this host does so first."""
        deadline = time.monotonic() + file.BUSY_SECONDS
        with self._store.connection() as db:
            began_at = read_checkpoint(db).size
            while True:
                try:
                    file.wait_when_busy(db, _TURN_SECONDS)
                    return self._take(db, None)
                except apsw.BusyError:
                    if began_at <= size <= read_checkpoint(db).size:
                        return None
                    if time.monotonic() > deadline:
                        raise
                finally:
                    file.wait_when_busy(db, file.BUSY_SECONDS)

    def _take(self, db: apsw.Connection, locked: LogHead | None) -> None:
        shared = self.log()

        def take(transaction: Transaction, head: LogHead) -> Head:
            rows = shared.rows_after(transaction.size)
            return following.take(transaction, head, rows)

        def take_latest(transaction: Transaction) -> Head:
            if locked:
                return take(transaction, locked)
            with shared.snapshot() as head:
                return take(transaction, still_open(head))

        if mismatch := self._store.extend(db, take_latest):
            raise refused(f"This home expected {mismatch.expected}, and found {mismatch.found}")

    def _is_single(self) -> bool:
        with self._store.connection() as db:
            return membership.mark_in(db) is None and not file.is_replica(db)

    def _forget(self) -> None:
        """The next use reads the home's entry again, which may have a new URL by then."""
        if self._log:
            self._log.close()
        self._log = self._locked = None

    def _note_current(self) -> None:
        self._current_at = clock.now()
        if time.monotonic() > self._noted_at + 1:
            self._noted_at = time.monotonic()
            membership.note_current(self._store.home, self.id)

    def _report_age(self) -> None:
        as_of = self.current_as_of()
        seconds = max(0, clock.now() - as_of) // clock.SECOND
        is_news = self.stale is None or time.monotonic() > self._warned_at + _WARN_EVERY_SECONDS
        if is_news:
            self._warned_at = time.monotonic()
        since = clock.to_text(as_of - as_of % clock.SECOND)
        message = f"This replica is as of {since}, {seconds:,} s ago: {self._outage}."
        self.stale = staleness.Stale(as_of, message)
        staleness.report(self.stale, is_news=is_news)


def replica_of(store: Store) -> Replica | None:
    return store.replica if isinstance(store.replica, Replica) else None


def holds_key(home_folder: Path, controls: Controls) -> bool:
    held = home.held_signers(home_folder, controls.ledger_id)
    return any(one.key_text in controls.active_keys for one in held)


def _slow_part(started: float) -> float:
    spent = time.monotonic() - started
    return spent if spent > 0.25 else 0.0


def _unwritten(cause: LogUnavailable) -> Error:
    return Error(f"Nothing was written: {cause}.")


def _was_committed(shared: "Log", head: Head, lost: LogUnavailable) -> bool:
    """The answer to COMMIT was lost. Getting the lock again means that the commit has ended."""
    deadline = time.monotonic() + ASK_AGAIN_SECONDS
    while time.monotonic() < deadline:
        with suppress(LogUnavailable, Conflict):
            shared.lock(0)
            return shared.hash_at(head.checkpoint.size) == head.hash
        time.sleep(0.1)
    raise Error(
        f"This write may or may not have been kept: {lost}. When the database is back, look for "
        "it, or repeat it with the same `idempotency_key`."
    )
