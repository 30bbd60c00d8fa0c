"""Searches that can leave nothing out, because they prove every event that they pass over.

A projection can hide a record, and only `verify` would notice. That will do for a read. It will
not do for choosing what to erase or what a hold protects, which cannot be undone.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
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
_SALT, _BODY, _SEQ_AND_BODY = itemgetter(-2), itemgetter(-1), itemgetter(0, -1)
_INTACT = "intact"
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


def proved_bodies(snapshot: Snapshot, first: int = 1) -> Iterator[tuple[int, bytes]]:
    """Every surviving (seq, stored body), each shown to be what was recorded."""
    erased, committed = snapshot.controls.erased, snapshot.head.tree.size
    for rows in _batches(snapshot, SELECT_EVENTS, first, committed, _BODY_ROWS):
        kept = [row for row in rows if row[0] not in erased]
        if not _all_open(kept):
            seq = next(row[0] for row in kept if not _all_open([row]))
            raise tampered(f"The content of event {seq} was changed or is gone")
        yield from map(_SEQ_AND_BODY, kept)
    for event in snapshot.events(max(first, committed + 1)):
        if event.body is not None:
            yield event.seq, encode_json(event.body)


def _all_open(rows: list[Row]) -> bool:
    try:
        return chain.all_open((*map(_COMMITMENT, rows),), [*map(_SALT, rows)], map(_BODY, rows))
    except TypeError:
        return False


def require_intact(snapshot: Snapshot) -> None:
    """After this, a search of the snapshot's unproved bodies can miss nothing."""

    def prove(first: int) -> list[int]:
        deque(proved_bodies(snapshot, first), maxlen=0)
        return []

    searched(snapshot, _INTACT, prove)


class Rehearsal:
    """An erasure's searches, run first in a read so that writers need not wait for them.

    Run again under the write lock, each covers only the events that came since. Only seqs are kept:
    the events are read and proved again, and holds and lineage are worked out afresh.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.size = snapshot.size
        self.found: dict[Hashable, list[int]] = {}
        _rehearsing[snapshot] = self.found

    def hand_to(self, later: Snapshot) -> None:
        """`later` must not have erased anything yet."""
        if later.has_only_grown_since(self._snapshot.head):
            _rehearsed[later] = self
            if index := _indexes.get(_owner_of_links(self._snapshot)):
                _indexes[_owner_of_links(later)] = index


_rehearsing: WeakKeyDictionary[Snapshot, dict[Hashable, list[int]]] = WeakKeyDictionary()
_rehearsed: WeakKeyDictionary[Snapshot, Rehearsal] = WeakKeyDictionary()


def searched(
    snapshot: Snapshot, question: Hashable, search: Callable[[int], Iterable[int]]
) -> Iterable[int]:
    """The seqs that answer a question. `search` finds those from a given seq on."""
    if (found := _rehearsing.get(snapshot)) is not None:
        if question not in found:
            found[question] = [*search(1)]
        return found[question]
    if rehearsal := _rehearsed.get(snapshot):
        if question in rehearsal.found:
            return [*rehearsal.found[question], *search(rehearsal.size + 1)]
        # The old bodies are about to be read again, and the file may have been edited since.
        if rehearsal.found.pop(_INTACT, None) is not None:
            require_intact(snapshot)
    return search(1)


class _LinkIndex:
    """The links of the records from `first` to `last`, by target. Headers never change."""

    def __init__(self, size: int) -> None:
        self.first, self.last = size + 1, size
        self.by_target: dict[int, list[tuple[str, int]]] = {}

    def cover(self, snapshot: Snapshot, first: int) -> None:
        last = snapshot.head.tree.size
        for start, end in ((first, self.first - 1), (self.last + 1, last)):
            for rows in _batches(snapshot, _SELECT_HEADERS, start, end, _HEADER_ROWS):
                for row in rows:
                    if row[_LINKS] is not None and row[_SCOPE] is not None:
                        self.add(Header(*_HEADER(row)))
        self.first, self.last = min(first, self.first), last

    def add(self, header: Header) -> None:
        for link_type, targets in header.all_links().items():
            for target in targets:
                self.by_target.setdefault(target, []).append((link_type, header.seq))


_indexes: WeakKeyDictionary[object, _LinkIndex] = WeakKeyDictionary()


def _owner_of_links(snapshot: Snapshot) -> object:
    tree = snapshot.head.tree
    return tree if tree.size <= _MOST_EVENTS_KEPT else snapshot


def proved_links_to(snapshot: Snapshot, targets: Iterable[int]) -> list[tuple[int, str, int]]:
    """Every (target, link type, source) by which a record, erased or not, points at the targets.

    A link to a redacted record counts as one to its replacement.
    """
    wanted, tree = sorted(set(targets)), snapshot.head.tree
    forms = {seq: snapshot.controls.erasures.forms(seq) for seq in wanted}
    if not forms:
        return []
    committed = _indexes.setdefault(_owner_of_links(snapshot), _LinkIndex(tree.size))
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
