"""Checking the whole chain in one streaming pass that carries on past damage."""

from collections.abc import Callable, Iterator
from typing import Any

import apsw
import msgspec

from . import chain
from .errors import IntegrityError, tampered
from .event import HEADER_WIDTH, Event, Header, decode_body, encode_json
from .file import DAMAGE
from .kinds import BODIES
from .kinds.base import Control
from .snapshot import SELECT_EVENTS, Head, read_checkpoint
from .tree import Frontier

Row = tuple[Any, ...]
_KIND, _CONTROL = map(Header.__struct_fields__.index, ("kind", "control"))
_PLAIN_KINDS = {kind for kind, body in BODIES.items() if not issubclass(body, Control)}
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
        previous, last_seq, last_time = chain.FIRST_PREVIOUS, 0, 0
        link, opens = chain.link, chain.opens
        rows: list[Row] = []
        hashes: list[bytes] = []
        held_bytes = 0
        row: Row
        for row in self._db.execute(f"{SELECT_EVENTS} ORDER BY seq"):
            seq, recorded_at = row[0], row[1]
            commitment, digest, salt, body = row[HEADER_WIDTH:]
            try:
                is_sound = (
                    seq == last_seq + 1
                    and recorded_at >= last_time
                    and link(previous, commitment, encode_json(row[:HEADER_WIDTH])) == digest
                    and (body is None or opens(commitment, salt, body))
                )
            except TypeError:
                is_sound = False
            if is_sound or self._diagnose(row, previous, last_seq):
                last_time = recorded_at
                if row[_CONTROL] != self._last_control or row[_KIND] not in _PLAIN_KINDS:
                    self._follow_controls(row)
                rows.append(row)
                if body is None:
                    self.bodiless.add(seq)
                else:
                    held_bytes += len(body)
            elif type(seq) is not int or type(digest) is not bytes:
                continue
            previous, last_seq = digest, seq
            hashes.append(previous)
            if len(hashes) >= _BATCH_ROWS or held_bytes >= _BATCH_BYTES:
                self._check_tree(hashes)
                yield rows
                rows, hashes, held_bytes = [], [], 0
        self._check_tree(hashes)
        yield rows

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

    def _diagnose(self, row: Row, previous: bytes, last_seq: int) -> bool:
        """Report what is wrong with a row. True if it is, for all that, the row that was hashed."""
        seq, recorded_at = row[:2]
        commitment, digest, salt, body = row[HEADER_WIDTH:]
        if not (
            type(seq) is type(recorded_at) is int and type(commitment) is type(digest) is bytes
        ):
            self._reject("malformed_event", last_seq + 1, "integers and hashes", "other types")
        elif seq != last_seq + 1:
            self._report(Fault("gap", last_seq + 1, f"event {last_seq + 1}", f"event {seq}"))
            self.unsound.add(seq)
        elif chain.link(previous, commitment, encode_json(row[:HEADER_WIDTH])) != digest:
            self._reject("wrong_hash", seq, "the hash of its header and its forerunner", "another")
        elif body is not None and not (type(salt) is bytes and chain.opens(commitment, salt, body)):
            self._reject("wrong_commitment", seq, "the content that was recorded", "other content")
        else:
            self._report(Fault("time_backwards", seq, "no earlier time", "an earlier one"))
            return True
        return False

    def _reject(self, code: str, seq: int, expected: str, found: str) -> None:
        self.unsound.add(seq)
        self._report(Fault(code, seq, expected, found))

    def _check_tree(self, hashes: list[bytes]) -> None:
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


def event_of(row: Row) -> Event | None:
    """None if the row does not have the form of an event."""
    try:
        header = msgspec.convert(row[:HEADER_WIDTH], Header)
        return Event(header, row[-3], None if row[-1] is None else decode_body(header, row[-1]))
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
