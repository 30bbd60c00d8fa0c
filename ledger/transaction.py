"""One commit: its events, their projection rows and the new signed head."""

import os
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, Protocol

import apsw
from msgspec import Struct
from msgspec.structs import astuple, replace

from . import erased
from .base import clock
from .base.errors import Conflict, Error, InvalidInput, tampered
from .base.limits import MAX_BODY_BYTES
from .controls import Controls
from .crypto import chain, checkpoint
from .crypto.keys import Signer
from .crypto.tree import Frontier
from .event import (
    CLOCK,
    HEADER_WIDTH,
    Event,
    Header,
    Links,
    decode_body,
    encode_json,
    is_known,
)
from .kinds import BODIES
from .kinds.base import Body, Control, Scope
from .kinds.control import ErasureBody
from .proven import ProvenTree
from .snapshot import SELECT_EVENTS, Head, Snapshot, StoredEvent, bodies_among, load_head, screened

_INSERT_EVENT = f"INSERT INTO events VALUES ({', '.join('?' * (HEADER_WIDTH + 2))})"
_INSERT_BODY = "INSERT INTO bodies VALUES (?, ?, CAST(? AS TEXT))"
_FLUSH_EVENTS = 2_000
_FLUSH_BYTES = 16 << 20
_TAG_BYTES = 4
_MOST_DRAWS = 256
# What tables can hold of erased events. The search index's page keys are beginnings of words.
Remains = Literal["rows", "page keys"]


def _tags_and_salts() -> Iterator[tuple[str, bytes]]:
    """The longer a batch grows, the more it asks of the system at once."""
    draws = 1
    while True:
        tags = os.urandom(_TAG_BYTES * draws).hex(" ", _TAG_BYTES).split()
        salts = struct.unpack(f"{chain.SALT_BYTES}s" * draws, os.urandom(chain.SALT_BYTES * draws))
        yield from zip(tags, salts, strict=True)
        draws = min(draws * 4, _MOST_DRAWS)


class Projector(Protocol):
    """Keeps the tables that are derived from the events in step with them."""

    def apply(self, db: apsw.Connection, events: list[Event]) -> None: ...

    def erase(self, transaction: "Transaction", seqs: list[int]) -> None: ...

    def remains(self, db: apsw.Connection, erased: list[int]) -> Remains | None: ...

    def remove_remains(
        self, transaction: "Transaction", erased: list[int], found: Remains
    ) -> None: ...

    def foreign_tables(self, db: apsw.Connection) -> list[str]: ...

    def prepare_to_read(self, snapshot: Snapshot) -> None: ...

    def prepare_to_write(self, transaction: "Transaction") -> None: ...


class Waiting(Struct):
    """The seqs of events that have not reached the file, by the names that writers look up."""

    scopes: dict[Scope, int] = {}
    # By scope number, kind and key. 0 is a key that the file was found not to have.
    slots: dict[tuple[int, str, str], int] = {}
    # By project and name.
    episodes: dict[tuple[str, str], int] = {}
    origins: dict[str, int] = {}
    memory_digests: dict[int, int] = {}
    # By key and rank, as in the table of that name.
    strong_claims: dict[tuple[str, int], int] = {}

    def clear(self) -> None:
        """In place, since a writer may hold this across a query that writes the events out."""
        for table in astuple(self):
            table.clear()

    def up_to(self, size: int) -> "Waiting":
        tables = astuple(self)
        return Waiting(*({k: seq for k, seq in one.items() if seq <= size} for one in tables))


class _Nested(Struct):
    """Where a nested block began. It gets a savepoint only if its events reach the file."""

    transaction: "Transaction"
    size: int
    last_hash: bytes
    controls: Controls
    frontier: Frontier | None = None

    def __enter__(self) -> None:
        self.transaction._marks.append(self)

    def __exit__(self, failure: object, *details: object) -> None:
        transaction = self.transaction
        transaction._marks.pop()
        if failure is not None:
            transaction._roll_back_to(self)
        elif self.frontier is not None:
            transaction._db.execute("RELEASE nested")


class Transaction(Snapshot):
    """Events wait in memory and reach the file together, which is what makes batches fast."""

    signer: Signer

    def __init__(
        self,
        db: apsw.Connection,
        head: Head,
        projector: Projector,
        *,
        anchored: bool,
        after: int = 0,
        clock_time: int | None = None,
    ) -> None:
        super().__init__(db, head, anchored=anchored)
        # Commit times rise strictly, so a change of time marks the end of a commit.
        real = clock_time or clock.now()
        self.recorded_at = max(real, head.recorded_at + 1, after + 1)
        self.now = self.recorded_at if self.recorded_at <= real + clock.DRIFT else real
        self._projector = projector
        self._frontier = head.tree.frontier.copy()
        self._last_hash = head.hash
        self._linker = chain.Linker()
        self._random = _tags_and_salts()
        self._pending: list[Event] = []
        self._rows: list[tuple[Any, ...]] = []
        self._bodies: list[tuple[int, bytes, bytes] | None] = []
        self._pending_bytes = 0
        self._marks: list[_Nested] = []
        self._broken = False
        # Whether separate callers share this commit, each in a nested block of its own.
        self.is_shared = False
        self.waiting = Waiting()
        self._answers: dict[Callable[[apsw.Connection], bool], bool] = {}

    @property
    def db(self) -> apsw.Connection:
        """A query must see this commit's own events, so those that wait are written first."""
        self.flush()
        return self._db

    @property
    def db_without_waiting(self) -> apsw.Connection:
        """For a look-up that also consults `waiting`, and so keeps a batch in memory."""
        return self._db

    @property
    def is_batch(self) -> bool:
        """Whether the operation that is running is one of several that its caller commits."""
        return len(self._marks) > self.is_shared

    def file_has(self, question: Callable[[apsw.Connection], bool]) -> bool:
        """Asks `db_without_waiting`, and keeps the answer until the file changes."""
        if question not in self._answers:
            self._answers[question] = question(self._db)
        return self._answers[question]

    def event(self, seq: int) -> Event:
        if not self.head.tree.size < seq <= self.size:
            return super().event(seq)
        if seq > self._frontier.size:
            return screened(self._pending[seq - self._frontier.size - 1])
        # Written under the lock that this transaction still holds, so there is nothing to prove.
        row = self._db.execute(f"{SELECT_EVENTS} WHERE seq = ?", (seq,)).get
        header = Header(*row[:HEADER_WIDTH])
        body = None if row[-1] is None else decode_body(header, row[-1])
        return screened(Event(header, row[-3], body))

    def event_as_found(self, seq: int) -> Event:
        return self.event(seq) if seq > self.head.tree.size else super().event_as_found(seq)

    def events(self, first: int = 1, last: int | None = None) -> Iterator[Event]:
        yield from super().events(first, last)
        last = self.size if last is None else min(last, self.size)
        yield from map(self.event, range(max(first, self.head.tree.size + 1), last + 1))

    def append(
        self,
        body: Body,
        *,
        scope: int | None = None,
        slot: int | None = None,
        episode: int | None = None,
        valid_from: int | None = None,
        valid_to: int | None = None,
        links: Links | None = None,
        origin: str | None = None,
        withhold_body: bool = False,
        follows: int = 0,
    ) -> Event:
        """`withhold_body` is for a record that arrives erased: this commit must also erase it.

        `follows` is the misdated start of an event that this one must not start before.
        """
        if self.now != self.recorded_at:
            late = [follows] if follows > self.now else []
            links = {CLOCK: [self.now, *late]} | (links or {})
        stored = encode_json(body)
        if len(stored) > MAX_BODY_BYTES:
            raise InvalidInput(
                f"This {body.KIND} takes {len(stored):,} bytes, and the limit is 1 MiB. "
                "Split it into several records."
            )
        (tag, salt), seq = next(self._random), self.size + 1
        header = Header(
            seq,
            self.recorded_at,
            body.KIND,
            body.VERSION,
            tag,
            scope,
            slot,
            episode,
            valid_from,
            valid_to,
            encode_json(links).decode() if links else None,
            origin,
            self.controls.latest,
        )
        commitment, digest = self._linker.hashes(self._last_hash, encode_json(header), salt, stored)
        event = Event(header, digest, None if withhold_body else body)
        self._apply(event, commitment, None if withhold_body else (seq, salt, stored))
        return event

    def take(self, stored: StoredEvent) -> Event:
        """Add an event that was recorded elsewhere. `accept` must follow the last one."""
        header, salt, body = stored.header, stored.salt, stored.body
        linked = chain.link(self._last_hash, stored.commitment, encode_json(header))
        if (header.seq, stored.hash) != (self.size + 1, linked):
            raise tampered(f"{header.id} does not follow event {self.size} of this ledger")
        if not is_known(header):
            raise _from_later_version(header.id, header.kind)
        if body is None:
            self._apply(event := Event(header, linked, None), stored.commitment, None)
        elif salt is not None and chain.opens(stored.commitment, salt, body):
            event = Event(header, linked, decode_body(header, body))
            self._apply(event, stored.commitment, (header.seq, salt, body))
        else:
            raise tampered(f"The content of {header.id} was changed")
        return event

    def accept(self, signed: checkpoint.Checkpoint) -> Head:
        """Store the head that was signed for the taken events, and prove it as any reader would."""
        self.db.execute("INSERT OR REPLACE INTO head VALUES (1, ?)", (signed.note,))
        # The control events were checked as they were taken, and need not be read again.
        known = self.head if self.head.checkpoint.size else None
        return load_head(self._db, known and replace(known, controls=self.controls))

    def _apply(
        self, event: Event, commitment: bytes, body: tuple[int, bytes, bytes] | None
    ) -> None:
        """All that an event means, whoever recorded it."""
        if is_control := isinstance(event.body, Control):
            self.controls = self.controls.extended([event])
        self.size, self._last_hash = event.header.seq, event.hash
        self._pending.append(event)
        self._rows.append(astuple(event.header) + (commitment, event.hash))  # noqa: RUF005 - quicker
        self._bodies.append(body)
        self._pending_bytes += len(body[2]) if body else 0
        if is_control and isinstance(event.body, ErasureBody):
            self.db.execute(erased.CREATE_INDEX)
            self._projector.erase(self, bodies_among(self.db, event.header.linked("erases")))
        elif len(self._pending) >= _FLUSH_EVENTS or self._pending_bytes >= _FLUSH_BYTES:
            self.flush()

    def refuse_unknown_kinds(self) -> None:
        """A writer that cannot read an event could not keep its rules, or erase what it holds."""
        known = encode_json({kind: body.VERSION for kind, body in BODIES.items()}).decode()
        query = """SELECT seq FROM (SELECT min(seq) AS seq, kind, version FROM events GROUP BY 2, 3)
            WHERE version > coalesce((SELECT value FROM json_each(?) WHERE key = kind), 0)"""
        if seq := self.db.execute(f"{query} LIMIT 1", (known,)).get:
            header = self.header(seq)
            raise _from_later_version(header.id, header.kind)

    def delete_bodies(self, seqs: Iterable[int]) -> None:
        self.db.executemany("DELETE FROM bodies WHERE seq = ?", ((seq,) for seq in seqs))

    def nested(self) -> "_Nested":
        """All or nothing inside the commit: a failure drops only this block's events."""
        return _Nested(self, self.size, self._last_hash, self.controls)

    def flush(self) -> None:
        if self._broken:
            raise Error("An earlier write of this batch failed on disk, so none of it was kept.")
        # SQLite may undo a statement or the whole transaction when it fails, so a failure here
        # must stop the commit even if the caller catches it.
        self._broken = True
        for mark in self._marks:
            if mark.frontier is None:
                self._write(mark.size - self._frontier.size)
                self._db.execute("SAVEPOINT nested")
                mark.frontier = self._frontier.copy()
        self._write(len(self._pending))
        self._pending_bytes = 0
        self.waiting.clear()
        self._answers = {}
        self._broken = False

    def seal(self) -> Head | None:
        """Write and sign all that is waiting. None if the commit added no event."""
        self.flush()
        if self.size == self.head.tree.size:
            return None
        signed = checkpoint.sign(self.signer, self.size, self._frontier.root())
        self._db.execute("INSERT OR REPLACE INTO head VALUES (1, ?)", (signed.note,))
        tree = self.head.tree
        return Head(
            signed, self.signer.key_text, self.recorded_at, self._last_hash, tree, self.controls
        )

    def committed(self) -> None:
        self.head.tree.grow_to(self._frontier)

    def _write(self, count: int) -> None:
        if not count:
            return
        events, db = self._pending[:count], self._db
        db.executemany(_INSERT_EVENT, self._rows[:count])
        db.executemany(_INSERT_BODY, filter(None, self._bodies[:count]))
        if nodes := self._frontier.extend([event.hash for event in events]):
            db.executemany("INSERT INTO tree VALUES (?, ?)", nodes)
        self._projector.apply(db, events)
        del self._pending[:count], self._rows[:count], self._bodies[:count]

    def _roll_back_to(self, mark: _Nested) -> None:
        if self._broken or not self._db.in_transaction:
            self._broken = True
            return
        if mark.frontier is not None:
            self._db.execute("ROLLBACK TO nested; RELEASE nested")
            self._frontier = mark.frontier
        kept = mark.size - self._frontier.size
        del self._pending[kept:], self._rows[kept:], self._bodies[kept:]
        self.size, self._last_hash, self.controls = mark.size, mark.last_hash, mark.controls
        self.waiting, self._answers = self.waiting.up_to(mark.size), {}


def _from_later_version(event_id: str, kind: str) -> Conflict:
    return Conflict(
        f"{event_id} is a {kind!r} event from a later Tallybook. "
        "This version can read the ledger but not write it. Upgrade Tallybook."
    )


def before_genesis(db: apsw.Connection) -> Head:
    unsigned = checkpoint.Checkpoint("", 0, b"", "", (), "")
    return Head(unsigned, "", 0, chain.FIRST_PREVIOUS, ProvenTree(db, Frontier()), Controls())
