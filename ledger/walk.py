"""Checking the whole chain in one streaming pass that carries on past damage."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

import apsw
import msgspec

from .base.errors import IntegrityError, tampered
from .crypto import chain
from .crypto.tree import Frontier
from .event import HEADER_WIDTH, Event, Header, decode_body, encode_json, is_record_id
from .kinds import BODIES
from .kinds.base import Control
from .snapshot import SELECT_EVENTS, Head, read_checkpoint
from .sqlite.file import DAMAGE

Row = tuple[Any, ...]
_KIND, _CONTROL = map(Header.__struct_fields__.index, ("kind", "control"))
_PLAIN_KINDS = {kind for kind, body in BODIES.items() if not issubclass(body, Control)}
_HEADER, _BODY = itemgetter(slice(HEADER_WIDTH)), itemgetter(-1)
_FETCH_ROWS = 32
_BATCH_ROWS = 512
_BATCH_BYTES = 8 << 20


class Fault(msgspec.Struct, frozen=True):
    code: str
    seq: int | None
    expected: str
    found: str


class ChainWalk:
    def __init__(self, db: apsw.Connection, report: Callable[[Fault], None]) -> None:
        self._db = db
        self._report = report
        self._frontier = Frontier()
        self._stored_nodes = 0
        self._tree_agrees = True
        self._last_control: int | None = None
        self._last_unknown = -1
        self._previous, self._last_seq, self._last_time = chain.FIRST_PREVIOUS, 0, 0
        self.examined = 0
        self.bodiless: set[int] = set()
        self.unsound: set[int] = set()

    def batches(self) -> Iterator[list[Row]]:
        """Yield the sound rows of `SELECT_EVENTS` in order, and report the others."""
        try:
            yield from self._check_rows()
            self._check_totals()
        except DAMAGE as cause:
            self._report(Fault("damaged_file", None, "a readable file", str(cause)))

    def _check_rows(self) -> Iterator[list[Row]]:
        cursor = self._db.execute(f"{SELECT_EVENTS} ORDER BY seq")
        while rows := _next_rows(cursor):
            if hashes := self._plainly_sound(rows):
                self._previous, self._last_seq, self._last_time = hashes[-1], *rows[-1][:2]
            else:
                hashes = [row[-3] for row in rows if type(row[-3]) is bytes]
                rows = [row for row in rows if self._check_row(row)]
            self._check_tree(hashes)
            yield rows

    def _plainly_sound(self, rows: list[Row]) -> Sequence[bytes]:
        """The hashes of a run of ordinary, intact records. Any other run is checked row by row."""
        *header, commitments, hashes, salts, bodies = zip(*rows, strict=True)
        times, first = [self._last_time, *header[1]], self._last_seq + 1
        try:
            is_sound = (
                header[0] == tuple(range(first, first + len(rows)))
                and times == sorted(times)
                and _PLAIN_KINDS.issuperset(header[_KIND])
                and set(header[_CONTROL]) == {self._last_control}
                and chain.all_open(commitments, salts, bodies)
                and chain.link_each(
                    (self._previous, *hashes), commitments, map(encode_json, map(_HEADER, rows))
                )
                == hashes
            )
        except TypeError:
            return ()
        return hashes if is_sound else ()

    def _check_row(self, row: Row) -> bool:
        """Report what is wrong with a row. True if it is the row that was hashed."""
        seq, recorded_at = row[:2]
        commitment, digest, salt, body = row[HEADER_WIDTH:]
        previous, expected_seq = self._previous, self._last_seq + 1
        if not (
            type(seq) is type(recorded_at) is int and type(commitment) is type(digest) is bytes
        ):
            self._reject("malformed_event", expected_seq, "integers and hashes", "other types")
            return False
        self._previous, self._last_seq = digest, seq
        if seq != expected_seq:
            self._report(Fault("gap", expected_seq, f"event {expected_seq}", f"event {seq}"))
            self.unsound.add(seq)
        elif chain.link(previous, commitment, encode_json(_HEADER(row))) != digest:
            self._reject("wrong_hash", seq, "the hash of its header and its forerunner", "another")
        elif body is not None and not (type(salt) is bytes and chain.opens(commitment, salt, body)):
            self._reject("wrong_commitment", seq, "the content that was recorded", "other content")
        else:
            if recorded_at < self._last_time:
                self._report(Fault("time_backwards", seq, "no earlier time", "an earlier one"))
            if body is None:
                self.bodiless.add(seq)
            self._last_time = recorded_at
            self._follow_controls(row)
            return True
        return False

    def _follow_controls(self, row: Row) -> None:
        """A header that passed over a control event would undo it, an erasure for instance."""
        seq, kind, control = row[0], row[_KIND], row[_CONTROL]
        follows_unknown = control == self._last_unknown == seq - 1
        if control != self._last_control and not follows_unknown and not self.unsound:
            expected = f"a link to control event {self._last_control}"
            self._report(Fault("control_skipped", seq, expected, "another"))
        self._last_control = seq if kind in BODIES and kind not in _PLAIN_KINDS else control
        # Only the version that wrote it knows whether an unknown kind is a control event.
        self._last_unknown = -1 if kind in BODIES else seq

    def _reject(self, code: str, seq: int, expected: str, found: str) -> None:
        self.unsound.add(seq)
        self._report(Fault(code, seq, expected, found))

    def _check_tree(self, hashes: Sequence[bytes]) -> None:
        self.examined += len(hashes)
        nodes = self._frontier.extend(hashes)
        self._stored_nodes += len(nodes)
        if nodes and self._tree_agrees:
            query = "SELECT node, hash FROM tree WHERE node BETWEEN ? AND ? ORDER BY node"
            self._tree_agrees = (
                nodes == self._db.execute(query, (nodes[0][0], nodes[-1][0])).fetchall()
            )

    def _check_totals(self) -> None:
        db, size = self._db, self._frontier.size
        if (
            not self._tree_agrees
            or db.execute("SELECT count(*) FROM tree").get != self._stored_nodes
        ):
            self._report(Fault("tree_mismatch", None, "the tree of the chain", "other nodes"))
        query = (
            "SELECT seq FROM bodies WHERE seq < 1 UNION ALL SELECT seq FROM bodies WHERE seq > ?"
        )
        last_seq = db.execute("SELECT max(seq) FROM events").get or 0
        for (seq,) in db.execute(query, (last_seq,)):
            self._report(Fault("stray_body", seq, "an event for each body", "a body alone"))
        try:
            signed = read_checkpoint(db)
        except IntegrityError:
            self._report(Fault("bad_head", None, "one signed head", "none that can be read"))
            return
        if signed.size != size:
            self._report(Fault("head_mismatch", None, f"{signed.size} events", f"{size} events"))
        elif signed.root != self._frontier.root():
            self._report(Fault("head_mismatch", None, "the events that were signed", "others"))


def unchecked_batches(db: apsw.Connection) -> Iterator[list[Row]]:
    """Every row, unhashed. Only for a snapshot that a `ChainWalk` answers for."""
    cursor = db.execute(f"{SELECT_EVENTS} ORDER BY seq")
    while rows := _next_rows(cursor):
        yield rows


def _next_rows(cursor: Iterator[Row]) -> list[Row]:
    rows: list[Row] = []
    held_bytes = 0
    while len(rows) < _BATCH_ROWS and held_bytes < _BATCH_BYTES:
        if not (fetched := list(islice(cursor, _FETCH_ROWS))):
            break
        rows += fetched
        held_bytes += sum(map(len, filter(None, map(_BODY, fetched))))
    return rows


def event_of(row: Row) -> Event | None:
    """None if the row does not have the form of an event."""
    try:
        header = msgspec.convert(row[:HEADER_WIDTH], Header)
        return Event(header, row[-3], None if row[-1] is None else decode_body(header, row[-1]))
    except (ValueError, IntegrityError):
        return None


def events_of(rows: list[Row]) -> list[Event] | None:
    """`event_of` for many rows at once. None unless they all have the form of an event."""
    try:
        headers = msgspec.convert(list(map(_HEADER, rows)), list[Header])
        return [
            Event(header, row[-3], None if row[-1] is None else decode_body(header, row[-1]))
            for header, row in zip(headers, rows, strict=True)
        ]
    except (ValueError, IntegrityError):
        return None


def unproved_events(db: apsw.Connection, *, seq: int | None = None, kind: str = "") -> list[Event]:
    """For auditing a ledger whose head proves nothing."""
    where, value = ("kind = ?", kind) if seq is None else ("seq = ?", seq)
    try:
        rows = db.execute(f"{SELECT_EVENTS} WHERE {where}", (value,))
        return [event for event in map(event_of, rows) if event]
    except DAMAGE:
        return []


def unproved_id(db: apsw.Connection, seq: int) -> str | None:
    """The id that a row claims, however damaged the rest of it is."""
    try:
        claimed = f"r{seq}-{db.execute('SELECT tag FROM events WHERE seq = ?', (seq,)).get}"
    except DAMAGE:
        return None
    return claimed if is_record_id(claimed) else None


def require_sound_chain(db: apsw.Connection, head: Head) -> None:
    """For a ledger that this home is about to sign for the first time."""

    def refuse(fault: Fault) -> None:
        place = "" if fault.seq is None else f" at event {fault.seq}"
        raise tampered(
            f"The chain is broken{place}: expected {fault.expected}, found {fault.found}"
        )

    walk = ChainWalk(db, refuse)
    for _ in walk.batches():
        pass
    if walk.bodiless != head.controls.erased.keys():
        raise tampered("The bodies that are gone are not the ones that were erased")
