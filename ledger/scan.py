"""Searches that can leave nothing out, because they prove every event that they pass over.

A projection can hide a record, and only `verify` would notice. That will do for a read. It will
not do for choosing what to erase or what a hold protects, which cannot be undone.
"""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any
from weakref import WeakKeyDictionary

from .base import progress
from .base.errors import tampered
from .crypto import chain
from .event import HEADER_COLUMNS, HEADER_WIDTH, Header, encode_json
from .snapshot import SELECT_EVENTS, Snapshot

Row = tuple[Any, ...]
_SELECT_HEADERS = f"SELECT {HEADER_COLUMNS}, commitment, hash FROM events"
_LINKS = Header.__struct_fields__.index("links")
_SCOPE = Header.__struct_fields__.index("scope")
_HEADER, _COMMITMENT, _HASH = map(itemgetter, (slice(HEADER_WIDTH), HEADER_WIDTH, HEADER_WIDTH + 1))
_HEADER_ROWS, _BODY_ROWS = 2_048, 128
# The links of a larger ledger take too much memory to keep between erasures.
_MOST_EVENTS_KEPT = 250_000


def _batches(
    snapshot: Snapshot, select: str, first: int, last: int, size: int
) -> Iterator[list[Row]]:
    """Committed rows. The tree proves the last hash of a batch, and the chain proves the rest."""
    tree = snapshot.head.tree
    previous = tree.event_hash(first - 1) if 1 < first <= last else chain.FIRST_PREVIOUS
    for start in range(first, last + 1, size):
        end = min(start + size - 1, last)
        query = f"{select} WHERE seq BETWEEN ? AND ? ORDER BY seq"
        rows = snapshot.db.execute(query, (start, end)).fetchall()
        hashes = tuple(map(_HASH, rows))
        try:
            headers = map(encode_json, map(_HEADER, rows))
            linked = chain.link_each((previous, *hashes), map(_COMMITMENT, rows), headers)
        except TypeError:
            linked = ()
        previous = tree.event_hash(end)
        if len(rows) != end - start + 1 or linked != hashes or hashes[-1] != previous:
            raise tampered(f"An event between {start} and {end} was changed or is missing")
        progress.report("Proving events", end, last)
        yield rows


def proved_bodies(snapshot: Snapshot) -> Iterator[tuple[int, bytes]]:
    """Every surviving (seq, stored body), each shown to be what was recorded."""
    erased, committed = snapshot.controls.erased, snapshot.head.tree.size
    for rows in _batches(snapshot, SELECT_EVENTS, 1, committed, _BODY_ROWS):
        for seq, *_, commitment, _, salt, body in rows:
            if seq not in erased:
                if not (type(salt) is type(body) is bytes and chain.opens(commitment, salt, body)):
                    raise tampered(f"The content of event {seq} was changed or is gone")
                yield seq, body
    for event in snapshot.events(committed + 1):
        if event.body is not None:
            yield event.seq, encode_json(event.body)


def require_intact(snapshot: Snapshot) -> None:
    """After this, a search of the snapshot's unproved bodies can miss nothing."""
    for _ in proved_bodies(snapshot):
        pass


class _LinkIndex:
    """The links of the records from `first` to `last`, by target. Headers never change."""

    def __init__(self, size: int) -> None:
        self.first, self.last = size + 1, size
        self.by_target: dict[int, list[tuple[str, int]]] = {}

    def cover(self, snapshot: Snapshot, first: int) -> None:
        last = snapshot.head.tree.size
        headers = [
            Header(*_HEADER(row))
            for start, end in ((first, self.first - 1), (self.last + 1, last))
            for rows in _batches(snapshot, _SELECT_HEADERS, start, end, _HEADER_ROWS)
            for row in rows
            if row[_LINKS] is not None and row[_SCOPE] is not None
        ]
        for header in headers:
            self.add(header)
        self.first, self.last = min(first, self.first), last

    def add(self, header: Header) -> None:
        for link_type, targets in header.all_links().items():
            for target in targets:
                self.by_target.setdefault(target, []).append((link_type, header.seq))


_indexes: WeakKeyDictionary[object, _LinkIndex] = WeakKeyDictionary()


def proved_links_to(snapshot: Snapshot, targets: Iterable[int]) -> list[tuple[int, str, int]]:
    """Every (target, link type, source) by which a record, erased or not, points at the targets.

    A link to a redacted record counts as one to its replacement.
    """
    wanted, tree = sorted(set(targets)), snapshot.head.tree
    forms = {seq: snapshot.controls.erasures.forms(seq) for seq in wanted}
    if not forms:
        return []
    owner = tree if tree.size <= _MOST_EVENTS_KEPT else snapshot
    committed = _indexes.setdefault(owner, _LinkIndex(tree.size))
    # Links point backwards, so nothing before the oldest target needs reading.
    committed.cover(snapshot, min(one[-1] for one in forms.values()) + 1)
    uncommitted = _LinkIndex(0)
    for event in snapshot.events(max(tree.size, min(one[-1] for one in forms.values())) + 1):
        if event.header.scope is not None:
            uncommitted.add(event.header)
    return [
        (target, link_type, seq)
        for target in wanted
        for form in forms[target]
        for index in (committed, uncommitted)
        for link_type, seq in index.by_target.get(form, ())
    ]
