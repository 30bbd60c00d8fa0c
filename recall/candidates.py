"""The records that a recall may return, as arrays. Every filter applies here, before any cut."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ..ledger.base.clock import FOREVER
from ..ledger.kinds import kinds_with
from ..ledger.kinds.decisions import DecisionBody
from ..ledger.kinds.graph import RelationBody
from ..ledger.kinds.records import FactBody, MemoryBody, SummaryBody, TurnBody
from ..ledger.snapshot import Snapshot
from ..projections.state import graph, outdated
from ..projections.state.view import View
from ..projections.tables import (
    cache,
    containers,
    features,
    links,
    names,
    records,
    tags,
    ties,
    trust,
)
from ..projections.tables.records import Selection
from .filters import Filters

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

_TIE_KINDS = kinds_with("pair", "detail")
_CACHED_VIEWS = 4
# Looking up one hidden record's ties costs about as much as scanning this many ties, since the
# scan is cached and the look-up is repeated after each write.
_TIES_PER_LOOKUP = 10
_FEW_EVENTS = 16

# Allocate and free 16 MiB once. That raises the amount of freed memory that glibc keeps for reuse,
# so each search's arrays no longer cost a thousand page faults.
bytes(16 << 20)


def numbers(joined: str | None) -> Ints:
    return np.fromstring(joined or "", np.int64, sep=",")


def among(values: NDArray[Any], wanted: Iterable[int]) -> Mask:
    """For a few values this is several times faster than `np.isin`."""
    listed = list(wanted)
    if len(listed) > 12:
        return np.isin(values, listed)
    found = np.zeros(len(values), bool)
    for value in listed:
        found |= values == value
    return found


def _ends_nothing(snapshot: Snapshot, added: range) -> bool:
    return len(added) <= _FEW_EVENTS and not any(map(records.may_end, map(snapshot.header, added)))


class _Ledger:
    """The features of every record in the ledger, as arrays indexed by seq."""

    def __init__(self, snapshot: Snapshot, old: "_Ledger | None" = None, old_size: int = 0) -> None:
        """`old` is what this was at `old_size`, if events were only added since."""
        self.stored: bytes = features.load(snapshot.db, snapshot.size, old.stored if old else b"")
        self.start = np.frombuffer(self.stored, "<i8")[:: features.ROW.size // 8].copy()
        self.rows = np.frombuffer(self.stored, "<u4").reshape(len(self.start), -1)
        self.scope, self.kind = self.field("scope").copy(), self.field("kind").copy()
        self.name_codes: set[int] = set(old.name_codes if old else ())
        for name in ("first_name", "last_name"):
            self.name_codes.update(self.field(name)[old_size:].tolist())
        self.ending: Ints
        self.until: Ints
        if old and _ends_nothing(snapshot, range(old_size + 1, snapshot.size + 1)):
            self.ending, self.until = old.ending, old.until
        else:
            self.ending, self.until = map(numbers, features.endings(snapshot.db))

    def field(self, name: str) -> NDArray[np.uint32]:
        return self.rows[:, 2 + features.FIELDS.index(name)]

    def of_kinds(self, *kinds: str) -> Mask:
        return among(self.kind, map(features.code, kinds))

    def marked(self, seqs: Iterable[int] | Ints) -> Mask:
        listed = seqs if isinstance(seqs, np.ndarray) else np.fromiter(seqs, np.int64)
        mask = np.zeros(len(self.start), bool)
        mask[listed[(listed > 0) & (listed < len(mask))]] = True
        return mask


class Candidates:
    """Arrays of one length, in the order of `seqs`. An index into them is a `place`."""

    def __init__(self, ledger: _Ledger, chosen: Mask, *, has_ties: bool) -> None:
        self.seqs: Ints = np.flatnonzero(chosen)
        self.has_ties = has_ties
        self._places = np.full(len(chosen) + 1, -1)
        self._places[self.seqs] = np.arange(len(self.seqs))
        self.start: Ints = ledger.start[self.seqs]
        self._ledger = ledger
        self.length = self._field("length").astype(np.float32)
        self.kind = ledger.kind[self.seqs]
        self.is_turn: Mask = self.kind == features.code(TurnBody.KIND)

    def __len__(self) -> int:
        return len(self.seqs)

    def places(self, seqs: Iterable[int] | Ints) -> Ints:
        """The place of each seq, or -1 where it is no candidate."""
        listed = seqs if isinstance(seqs, np.ndarray) else np.fromiter(seqs, np.int64)
        return self._places.take(listed, mode="clip")

    def _field(self, name: str) -> NDArray[np.uint32]:
        return self._ledger.field(name)[self.seqs]

    @cached_property
    def _names(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        return self._field("first_name"), self._field("last_name")

    @cached_property
    def has_authors(self) -> bool:
        return any(self._ledger.name_codes) and bool(self._names[0].any())

    @cached_property
    def mean_length(self) -> float:
        return float(self.length.mean(dtype=float))

    def authored_by(self, words: Iterable[str]) -> Mask | None:
        """None if no word is the first or last name of any author."""
        codes = self._ledger.name_codes.intersection(map(features.code, words))
        if not codes:
            return None
        first, last = self._names
        return among(first, codes) | among(last, codes)

    def links_between_notes(self, view: View) -> Ints:
        """The places of the relations that join two memories."""
        if not (self.has_ties and self.count(MemoryBody.KIND) and self.count(RelationBody.KIND)):
            return np.zeros(0, np.int64)
        every, is_memory = _every_tie(view, self._ledger), self._ledger.of_kinds(MemoryBody.KIND)
        places = self.places(every[is_memory.take(every[:, 1:], mode="clip").all(axis=1), 0])
        return places[places >= 0]

    def count(self, kind: str) -> int:
        return int(np.count_nonzero(self.kind == features.code(kind)))

    @cached_property
    def by_episode(self) -> tuple[Ints, Ints]:
        """The places of the turns, episode by episode, and the episode of each, counted from 0."""
        turns = np.flatnonzero(self.is_turn)
        episodes = self._ledger.field("episode")[self.seqs[turns]]
        order = np.argsort(episodes, kind="stable")
        turns, episodes = turns[order], episodes[order]
        return turns, np.cumsum(np.diff(episodes, prepend=episodes[:1]) != 0)


def candidates(view: View, filters: Filters) -> Candidates:
    snapshot, moment = view.snapshot, view.moment
    held = cache.of(snapshot)
    ledger: _Ledger = held.get(
        "ledger", partial(_Ledger, snapshot), extend=partial(_Ledger, snapshot)
    )
    if filters.tags or filters.min_trust or filters.without:
        return _chosen(view, ledger, filters)
    # As time passes, the answer changes only when a record begins or ends.
    passed = [np.count_nonzero(times <= moment.at) for times in (ledger.start, ledger.until)]
    episodes = _episodes(view, filters)
    key = (
        (frozenset(view.scopes), view.scope_filter.inherits, episodes),
        (*passed, replace(moment, at=moment.at if moment.dated or not moment.knows_all else 0)),
        (tuple(map(features.code, filters.kinds)), filters.since, filters.until),
        (filters.include_past, filters.include_closed, filters.without_code),
    )
    return held.get("candidates", lambda: _chosen(view, ledger, filters), key, _CACHED_VIEWS)


def _episodes(view: View, filters: Filters) -> tuple[int, ...] | None:
    if filters.episode is None:
        return None
    return tuple(names.episodes(view.snapshot.db, view.scope_filter.project, filters.episode))


def _chosen(view: View, ledger: _Ledger, filters: Filters) -> Candidates:
    db, moment = view.snapshot.db, view.moment
    chosen = among(ledger.scope, view.scopes) & moment.begun_mask(ledger.start, ledger.of_kinds)
    if not filters.include_past:
        ended = moment.ended_among(db, [*view.scopes], ledger.ending, ledger.until)
        chosen &= ~ledger.marked(ended)
    if has_ties := bool((chosen & ledger.of_kinds(*_TIE_KINDS)).any()):
        chosen &= ~ledger.marked(_detached(view, ledger, chosen, filters))
    if not filters.include_past:
        chosen &= ~ledger.marked(_replaced(view, ledger, chosen))
    if not (filters.include_past or filters.include_closed):
        held = np.flatnonzero(chosen & ledger.of_kinds(DecisionBody.KIND)).tolist()
        chosen &= ~ledger.marked(outdated.closed_decisions(view, held))
    if filters.without_code:
        chosen &= ~ledger.marked(cache.of(view.snapshot).get("code", lambda: _mapped(view)))
    if filters.kinds:
        chosen &= among(ledger.kind, map(features.code, filters.kinds))
    if (episodes := _episodes(view, filters)) is not None:
        chosen &= among(ledger.field("episode"), episodes)
    if filters.since is not None or filters.until is not None:
        since = -FOREVER if filters.since is None else filters.since
        until = FOREVER if filters.until is None else filters.until
        chosen &= (ledger.start >= since) & (ledger.start <= until)
    if filters.without:
        chosen &= ~ledger.marked(filters.without)
    for tag in filters.tags:
        chosen &= ledger.marked(tags.bearing(db, tag))
    if filters.min_trust:
        left = Selection(seqs=np.flatnonzero(chosen).tolist())
        low = trust.below(db, left, moment, filters.min_trust, filters.half_life_days)
        chosen &= ~ledger.marked(low)
    return Candidates(ledger, chosen, has_ties=has_ties)


def _mapped(view: View) -> Ints:
    return np.fromiter(containers.mapped(view.snapshot.db), np.int64)


def _replaced(view: View, ledger: _Ledger, holding: Mask) -> list[int]:
    """Keys that a closer scope overrides, and summaries that a later one covers."""
    db, found = view.snapshot.db, list[int]()
    for kind in (FactBody.KIND, MemoryBody.KIND):
        scopes = ledger.scope[holding & ledger.of_kinds(kind)]
        if len(scopes) and scopes.min() != scopes.max():
            found += view.overridden(kind)
    summaries = np.flatnonzero(holding & ledger.of_kinds(SummaryBody.KIND)).tolist()
    covers = [link for link in links.incoming(db, summaries) if link[1] == "covers"]
    covering = Selection(seqs=[seq for _, _, seq in covers], holding_at=view.moment)
    live = set(records.find(db, covering)) if covers else set()
    return found + [target for target, _, seq in covers if seq in live]


def _every_tie(view: View, ledger: _Ledger) -> Ints:
    """A row for each: its seq, and those of its two ends."""

    def after(seq: int) -> Ints:
        is_tie = ledger.of_kinds(*_TIE_KINDS)
        later = Selection(seqs=(np.flatnonzero(is_tie[seq + 1 :]) + seq + 1).tolist())
        return np.array(ties.find(view.snapshot.db, later), np.int64).reshape(-1, 3)

    every: Ints = cache.of(view.snapshot).get(
        "ties", lambda: after(0), extend=lambda old, n: np.vstack((old, after(n)))
    )
    return every


def _detached(view: View, ledger: _Ledger, in_view: Mask, filters: Filters) -> Iterable[int]:
    """Relations and details (ties) that belong to a record that is out of view."""
    db, is_hidden = view.snapshot.db, (ledger.scope != 0) & ~in_view
    is_tie = ledger.of_kinds(*_TIE_KINDS)

    if np.count_nonzero(is_hidden) * _TIES_PER_LOOKUP < np.count_nonzero(is_tie):
        ends, any_tie = np.flatnonzero(is_hidden).tolist(), Selection()
        found = ties.find(db, any_tie, subjects=ends) + ties.find(db, any_tie, objects=ends)
        loose = [tie.seq for tie in found]
    else:
        every = _every_tie(view, ledger)
        loose = every[is_hidden.take(every[:, 1:], mode="clip").any(axis=1), 0].tolist()
    loose = np.flatnonzero(ledger.marked(loose) & in_view).tolist()
    return loose if filters.include_past else graph.detached(view, loose)
