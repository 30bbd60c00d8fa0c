"""Verified reads: one consistent view of the ledger, proved against its signed head."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import apsw
import msgspec

from .base import bounds, clock
from .base.errors import InvalidInput, NotFound, tampered
from .controls import Controls
from .crypto import chain, checkpoint
from .crypto.checkpoint import Checkpoint
from .erased import Erasures
from .event import (
    HEADER_COLUMNS,
    HEADER_WIDTH,
    Event,
    Header,
    UnknownBody,
    decode_body,
    decode_header,
    encode_json,
    seq_of,
)
from .kinds.base import Control, Scoped
from .kinds.control import CompletionBody, HeadRef, Recap
from .proven import ProvenTree

SELECT_EVENTS = f"""SELECT {HEADER_COLUMNS}, commitment, hash, salt, CAST(body AS BLOB)
FROM events LEFT JOIN bodies USING (seq)"""
_SELECT_ONE = f"{SELECT_EVENTS} WHERE seq = ?"
_SELECT_RANGE = f"{SELECT_EVENTS} WHERE seq BETWEEN ? AND ? ORDER BY seq"
_RANGE_ROWS = 256
_LAST_BY = "SELECT seq FROM events WHERE recorded_at <= ? ORDER BY seq DESC LIMIT 1"
_DEFAULT_STARTS = """SELECT DISTINCT coalesce(links ->> '$.clock[#-1]', recorded_at) AS start
FROM events WHERE seq > ? AND seq <= ? AND valid_from IS NULL AND scope IS NOT NULL AND start > ?"""
# How far each open ledger was searched for them, at what time, and what was found.
_MISDATED: WeakKeyDictionary[ProvenTree, tuple[int, int, frozenset[int]]] = WeakKeyDictionary()


class StoredEvent(msgspec.Struct, frozen=True, gc=False):
    """An event exactly as the file holds it, for proofs and exports."""

    header: Header
    previous: bytes
    commitment: bytes
    hash: bytes
    salt: bytes | None
    body: bytes | None


class Head(msgspec.Struct, frozen=True):
    """A signed head that has been checked, with all that was proved from it."""

    checkpoint: Checkpoint
    signer: str
    recorded_at: int
    hash: bytes
    tree: ProvenTree
    controls: Controls

    def ref(self) -> HeadRef:
        return HeadRef(self.controls.ledger_id, self.checkpoint.size, self.checkpoint.root)


def read_checkpoint(db: apsw.Connection) -> Checkpoint:
    notes = db.execute("SELECT checkpoint FROM head").fetchall()
    if len(notes) != 1 or not isinstance(note := notes[0][0], str):
        raise tampered("The ledger's signed head is missing")
    try:
        return checkpoint.parse(note)
    except InvalidInput:
        raise tampered("The ledger's signed head is malformed") from None


def load_head(db: apsw.Connection, known: Head | None, *, by_recap: bool = False) -> Head:
    """Read the head in the open transaction. `known` only saves proving things again.

    `by_recap` passes over finished erasures. Such a head needs `db` for as long as it is used.
    """
    query = "SELECT (SELECT checkpoint FROM head), (SELECT max(seq) FROM events)"
    note, last_seq = db.execute(query).get
    if known and note == known.checkpoint.note and last_seq == known.tree.size:
        return known
    signed = read_checkpoint(db)
    if last_seq != signed.size:
        raise tampered(f"The head signs {signed.size} events, but the last one is {last_seq}")
    tree = ProvenTree.load(db, signed.size, signed.root)
    last = _read_stored(db, tree, signed.size)
    controls = _load_controls(db, tree, last, known.controls if known else Controls(), by_recap)
    signer = signed.signer_among(controls.active_keys.values())
    if signer is None or signed.origin != signer.name:
        raise tampered("The ledger's head is not signed by any of the ledger's keys")
    return Head(signed, str(signer), last.header.recorded_at, last.hash, tree, controls)


def _load_controls(
    db: apsw.Connection, tree: ProvenTree, last: StoredEvent, known: Controls, by_recap: bool
) -> Controls:
    if known.loaded:
        latest = known.loaded[-1]
        if latest.seq > tree.size or tree.event_hash(latest.seq) != latest.hash:
            known = Controls()
    read = partial(_read_control, db, tree)
    seq = last.header.seq if isinstance(_decoded(last).body, Control) else last.header.control
    found = []
    while seq is not None and seq > (known.latest or 0):
        event = read(seq)
        if by_recap and not known.loaded and (recap := _recap_in(event)):
            if erasures := Erasures.matching(db, seq, recap.digest):
                known = Controls.passing_over(_back_by_recaps(event, read), erasures, read)
                break
            by_recap = False
        found.append(event)
        seq = event.header.control
    if known.read_passed_over:
        known.read_passed_over = read
    return known.extended(reversed(found)) if found else known


def _read_control(db: apsw.Connection, tree: ProvenTree, seq: int) -> Event:
    event = _decoded(_read_stored(db, tree, seq))
    earlier = max(event.header.control or 0, control_before(event) or 0)
    if not isinstance(event.body, Control | UnknownBody) or earlier >= seq:
        raise tampered(f"Control event {event.id} is missing its body or is out of order")
    return event


def _recap_in(event: Event) -> Recap | None:
    return event.body.recap if isinstance(event.body, CompletionBody) else None


def control_before(event: Event) -> int | None:
    """The next control event going back, passing over erasures where a recap allows it."""
    return recap.after if (recap := _recap_in(event)) else event.header.control


def _back_by_recaps(event: Event, read: Callable[[int], Event]) -> list[Event]:
    """The control events up to this one that no recap passes over, oldest first."""
    found = [event]
    while (seq := control_before(found[-1])) is not None:
        found.append(read(seq))
    return found[::-1]


def _decoded(stored: StoredEvent) -> Event:
    body = None if stored.body is None else decode_body(stored.header, stored.body)
    return Event(stored.header, stored.hash, body)


def screened(event: Event) -> Event:
    if (screen := bounds.screen()) is None or (body := event.body) is None:
        return event
    is_seen = screen.sees(body) if isinstance(body, Scoped) else not body.user_text()
    return event if is_seen else Event(event.header, event.hash, None)


def no_record(record_id: str) -> NotFound:
    return NotFound(f"There is no record {record_id} in this ledger. Check the id.")


def _read_stored(db: apsw.Connection, tree: ProvenTree, seq: int) -> StoredEvent:
    if not 1 <= seq <= tree.size or (row := db.execute(_SELECT_ONE, (seq,)).get) is None:
        raise tampered(f"Event {seq} is missing")
    return _proved(row, tree)


def _proved(row: tuple[Any, ...], tree: ProvenTree) -> StoredEvent:
    seq = row[0]
    commitment, stored_hash, salt, body = row[HEADER_WIDTH:]
    previous = tree.event_hash(seq - 1) if seq > 1 else chain.FIRST_PREVIOUS
    encoded = encode_json(row[:HEADER_WIDTH])
    if (
        type(commitment) is not bytes
        or chain.link(previous, commitment, encoded) != stored_hash
        or stored_hash != tree.event_hash(seq)
    ):
        raise tampered(f"The header of event {seq} was changed")
    try:
        header = decode_header(encoded)
    except ValueError:
        raise tampered(f"The header of event {seq} is malformed") from None
    if body is not None and not (type(salt) is bytes and chain.opens(commitment, salt, body)):
        raise tampered(f"The content of {header.id} was changed")
    return StoredEvent(header, previous, commitment, stored_hash, salt, body)


class Snapshot:
    """Valid while its SQLite transaction is open."""

    def __init__(self, db: apsw.Connection, head: Head, *, anchored: bool) -> None:
        self._db = db
        self.head = head
        self.anchored = anchored
        self.controls = head.controls
        self.size = head.checkpoint.size
        self.now = clock.present(head.recorded_at)

    @property
    def db(self) -> apsw.Connection:
        """For queries on projections. What they find must still be read through `event`."""
        return self._db

    def stored(self, seq: int) -> StoredEvent:
        return self._accounted_for(_read_stored(self._db, self.head.tree, seq))

    def event(self, seq: int) -> Event:
        """To a confined caller, an event that is out of its sight has no body."""
        return screened(_decoded(self.stored(seq)))

    def event_as_found(self, seq: int) -> Event:
        """Proved, but with or without a body whatever the erasures say. For the audit."""
        return _decoded(_read_stored(self._db, self.head.tree, seq))

    def unmasked(self, event: Event) -> Event:
        """The event as written, where a subclass shows it masked. To judge by, never to show."""
        return event

    def header(self, seq: int) -> Header:
        return self.event(seq).header

    def completion_of(self, erasure: int) -> Event | None:
        """The event that finished an erasure. It is nearly always the next one of its kind."""
        if erasure in self.controls.unfinished:
            return None
        query = "SELECT seq FROM events WHERE seq > ? AND kind = ? LIMIT 1"
        seq = self.db.execute(query, (erasure, CompletionBody.KIND)).get
        if seq and erasure in (event := self.event(seq)).header.linked("completes"):
            return event
        return self.controls.completions.get(erasure)

    def by_id(self, record_id: str) -> Event:
        seq = seq_of(record_id)
        if seq > self.size or (event := self.event(seq)).id != record_id:
            raise no_record(record_id)
        return event

    def stored_range(self, first: int = 1, last: int | None = None) -> Iterator[StoredEvent]:
        """Committed events in order, streamed."""
        tree = self.head.tree
        last = tree.size if last is None else min(last, tree.size)
        for start in range(first, last + 1, _RANGE_ROWS):
            end = min(start + _RANGE_ROWS - 1, last)
            rows = self._db.execute(_SELECT_RANGE, (start, end)).fetchall()
            if len(rows) != end - start + 1:
                raise tampered(f"An event between {start} and {end} is missing")
            for row in rows:
                yield self._accounted_for(_proved(row, tree))

    def events(self, first: int = 1, last: int | None = None) -> Iterator[Event]:
        return map(screened, map(_decoded, self.stored_range(first, last)))

    def unproved_bodies(self) -> Iterator[tuple[int, bytes]]:
        """Every (seq, stored body), only for ruling events out quickly."""
        query = "SELECT seq, coalesce(CAST(body AS BLOB), x'') FROM bodies ORDER BY seq"
        return iter(self.db.execute(query))

    def unproved_record_bodies(self, first: int = 1) -> Iterator[tuple[int, bytes]]:
        """Without erasures and completions, which hold no text and may outnumber the rest."""
        query = """SELECT seq, coalesce(CAST(body AS BLOB), x'') FROM bodies
            WHERE seq >= ? AND substr(body, 1, 10) NOT IN ('{"selector', '{"checked"')
            ORDER BY seq"""
        return iter(self.db.execute(query, (first,)))

    def unproved_matches(
        self,
        first: int,
        last: int,
        kind: str | None = None,
        scopes: Sequence[int] | None = None,
        episodes: Sequence[int] | None = None,
        actor: str | None = None,
    ) -> list[int]:
        """The seqs in a range whose rows match. Each must still be read through `event`."""
        tests = {
            "kind = ?": kind,
            "scope IN (SELECT value FROM json_each(?))": scopes and encode_json(scopes).decode(),
            "episode IN (SELECT value FROM json_each(?))": episodes
            and encode_json(episodes).decode(),
            # A control event's actor is in its note.
            """EXISTS (SELECT 1 FROM bodies WHERE body ->> '$.actor' = ?
                AND bodies.seq = coalesce(links ->> '$.note[0]', events.seq))""": actor,
        }
        used = {test: value for test, value in tests.items() if isinstance(value, str)}
        query = f"SELECT seq FROM events WHERE {' AND '.join([*used, 'seq BETWEEN ? AND ?'])}"
        return sorted(seq for (seq,) in self.db.execute(query, (*used.values(), first, last)))

    def unproved_next_change(self, after: int) -> int | None:
        """When anything next begins or ends. An erased version or retraction still does."""
        query = """SELECT min(iif(valid_from > ?1, valid_from, valid_to)) FROM events
            WHERE valid_from > ?1 OR valid_to > ?1"""
        moment: int | None = self.db.execute(query, (after,)).get
        return moment

    def misdated_starts(self) -> frozenset[int]:
        """The starts after now that no caller chose. They have happened, whatever they say."""
        tree = self.head.tree
        if self.head.recorded_at <= self.now:
            return frozenset()
        seen, since, starts = _MISDATED.get(tree, (0, clock.FOREVER, frozenset()))
        if self.now < since or seen > tree.size:
            seen, starts = self._db.execute(_LAST_BY, (self.now,)).get or 0, frozenset()
        found = self._db.execute(_DEFAULT_STARTS, (seen, tree.size, self.now))
        starts = frozenset(one for one in starts if one > self.now).union(one for (one,) in found)
        _MISDATED[tree] = tree.size, self.now, starts
        return starts

    def has_only_grown_since(self, earlier: Head) -> bool:
        """False after an erasure or a restore, when what was derived at `earlier` is outdated."""
        size = earlier.checkpoint.size
        return (
            len(earlier.controls.erased) == len(self.controls.erased)
            and size <= self.size
            and self.head.tree.event_hash(size) == earlier.hash
        )

    def size_at(self, moment: int) -> int:
        """How many events had been recorded by then. Always a whole commit."""
        low, high = 0, self.size
        db = self.db
        while low < high:
            middle = (low + high + 1) // 2
            query = "SELECT recorded_at <= ? FROM events WHERE seq = ?"
            low, high = (
                (middle, high) if db.execute(query, (moment, middle)).get else (low, middle - 1)
            )
        # The search read unproved rows. Times never fall, so it is enough to prove the event on
        # each side of the result.
        if (low and self.header(low).recorded_at > moment) or (
            low < self.size and self.header(low + 1).recorded_at <= moment
        ):
            raise tampered("The times of the ledger's events were changed")
        return low

    def size_by_clock(self, moment: int) -> int:
        """`size_at` for a time that a person gave, even where commit times are in the future."""
        if moment >= self.now:
            return self.size
        size = self.size_at(moment)
        if self.head.recorded_at > self.now:
            query = "SELECT max(seq) FROM events WHERE seq > ? AND links ->> '$.clock[0]' <= ?"
            seq: int | None = self.db.execute(query, (size, moment)).get
            if seq and self.header(seq).written_at <= moment:
                return seq
        return size

    def whole_commits_in(self, seq: int) -> int:
        """Round a seq down to the end of a commit."""
        return self.size if seq >= self.size else self.size_at(self.header(seq + 1).recorded_at - 1)

    def _accounted_for(self, stored: StoredEvent) -> StoredEvent:
        is_erased = stored.header.seq in self.controls.erased
        if is_erased and stored.body is not None:
            raise tampered(f"{stored.header.id} was erased, and its content has been put back")
        if not is_erased and stored.body is None:
            raise tampered(f"The content of {stored.header.id} is gone, and no erasure names it")
        return stored


def bodies_among(db: apsw.Connection, seqs: Iterable[int]) -> list[int]:
    query = "SELECT seq FROM bodies WHERE seq IN (SELECT value FROM json_each(?))"
    return [seq for (seq,) in db.execute(query, (encode_json(list(seqs)).decode(),))]
