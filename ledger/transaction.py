"""One commit: its events, their projection rows and the new signed head."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import apsw
from msgspec.structs import astuple

from .base import clock
from .base.errors import Error, InvalidInput
from .base.limits import MAX_BODY_BYTES
from .controls import Controls
from .crypto import chain, checkpoint
from .crypto.keys import Signer
from .crypto.tree import Frontier
from .event import (
    HEADER_WIDTH,
    Event,
    Header,
    Links,
    decode_body,
    encode_json,
)
from .kinds.base import Body, Control
from .snapshot import SELECT_EVENTS, Head, Snapshot

Project = Callable[[apsw.Connection, list[Event]], None]

_INSERT_EVENT = f"INSERT INTO events VALUES ({', '.join('?' * (HEADER_WIDTH + 2))})"
_INSERT_BODY = "INSERT INTO bodies VALUES (?, ?, CAST(? AS TEXT))"
_FLUSH_EVENTS = 2_000
_FLUSH_BYTES = 16 << 20
_TAG_BYTES = 4
_MOST_DRAWS = 256


def _tags_and_salts() -> Iterator[tuple[str, bytes]]:
    """The longer a batch grows, the more it asks of the system at once."""
    width, draws = _TAG_BYTES + chain.SALT_BYTES, 1
    while True:
        pool = os.urandom(width * draws)
        for start in range(0, len(pool), width):
            yield pool[start : start + _TAG_BYTES].hex(), pool[start + _TAG_BYTES : start + width]
        draws = min(draws * 4, _MOST_DRAWS)


@dataclass(slots=True)
class _Nested:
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
        self, db: apsw.Connection, head: Head, project: Project, *, anchored: bool, after: int = 0
    ) -> None:
        super().__init__(db, head, anchored=anchored)
        # Commit times rise strictly, so a change of time marks the end of a commit.
        self.now = self.recorded_at = max(clock.now(), head.recorded_at + 1, after + 1)
        self._project = project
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
        # What callers remember until the next flush, mostly the seqs of waiting events by name.
        self.memo: dict[object, int] = {}

    @property
    def db(self) -> apsw.Connection:
        self.flush()
        return self._db

    @property
    def flushed_db(self) -> apsw.Connection:
        """The file without the waiting events, for look-ups that also consult `memo`."""
        return self._db

    def event(self, seq: int) -> Event:
        if not self.head.tree.size < seq <= self.size:
            return super().event(seq)
        if seq > self._frontier.size:
            return self._pending[seq - self._frontier.size - 1]
        # Written under the lock that this transaction still holds, so there is nothing to prove.
        row = self._db.execute(f"{SELECT_EVENTS} WHERE seq = ?", (seq,)).get
        header = Header(*row[:HEADER_WIDTH])
        return Event(header, row[-3], None if row[-1] is None else decode_body(header, row[-1]))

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
    ) -> Event:
        """`withhold_body` is for a record that arrives erased: this commit must also erase it."""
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
        if isinstance(body, Control):
            self.controls = self.controls.extended([event])
        self.size, self._last_hash = seq, digest
        self._pending.append(event)
        self._rows.append((*astuple(header), commitment, digest))
        self._bodies.append(None if withhold_body else (seq, salt, stored))
        self._pending_bytes += len(stored)
        if len(self._pending) >= _FLUSH_EVENTS or self._pending_bytes >= _FLUSH_BYTES:
            self.flush()
        return event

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
        self.memo.clear()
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
        self._project(db, events)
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
        self.memo = {name: seq for name, seq in self.memo.items() if seq <= mark.size}
