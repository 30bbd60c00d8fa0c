"""The records that a recall may return, as arrays. Every filter applies here, before any cut."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ..ledger.base import bounds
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
from .episodes import Episodes
from .filters import Filters

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

_TIE_KINDS = kinds_with("pair", "detail")
_ROW = np.dtype([("start", "<i8"), *((name, "<u4") for name in features.FIELDS)])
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


def _distinct(values: NDArray[Any]) -> list[int]:
    """Quicker than `np.unique`, and than a set of them all."""
    ordered = np.sort(values)
    return [*ordered[:1].tolist(), *ordered[1:][ordered[1:] != ordered[:-1]].tolist()]


def _ends_nothing(snapshot: Snapshot, added: range) -> bool:
    return len(added) <= _FEW_EVENTS and not any(map(records.may_end, map(snapshot.header, added)))


class _Ledger:
    """The features of every record in the ledger, as arrays indexed by seq."""

    def __init__(self, snapshot: Snapshot, old: "_Ledger | None" = None, old_size: int = 0) -> None:
        """`old` is what this was at `old_size`, if events were only added since."""
        kept = old_size + 1 if old else 0
        rows = np.frombuffer(features.load(snapshot.db, kept, snapshot.size), _ROW)
        # An array for each field is several times quicker to search than rows are.
        self._fields: dict[str, NDArray[Any]] = {
            name: np.concatenate((old.field(name)[:kept], rows[name])) if old else rows[name].copy()
            for name in ("start", *features.FIELDS)
        }
        self.start: Ints = self._fields["start"]
        self.scope, self.kind = self.field("scope"), self.field("kind")
        self._last_start = int(self.start.max())
        self.name_codes: set[int] = set(old.name_codes if old else ())
        for name in ("first_name", "last_name"):
            self.name_codes.update(_distinct(self.field(name)[kept:]))
        self.ending: Ints
        self.until: Ints
        if old and _ends_nothing(snapshot, range(old_size + 1, snapshot.size + 1)):
            self.ending, self.until = old.ending, old.until
        else:
            self.ending, self.until = map(numbers, features.endings(snapshot.db))

    def field(self, name: str) -> NDArray[np.uint32]:
        return self._fields[name]

    def begun_by(self, at: int) -> int:
        """How many rows start no later than that."""
        return len(self.start) if self._last_start <= at else int((self.start <= at).sum())

    def of_kinds(self, *kinds: str) -> Mask:
        return among(self.kind, map(features.code, kinds))

    def marked(self, seqs: Iterable[int] | Ints) -> Mask:
        listed = seqs if isinstance(seqs, np.ndarray) else np.fromiter(seqs, np.int64)
        mask = np.zeros(len(self.start), bool)
        mask[listed[(listed > 0) & (listed < len(mask))]] = True
        return mask


class Candidates:
    """Arrays of one length, in the order of `seqs`. An index into them is a `place`.

    Each is made when it is first needed, and kept until the ledger changes.
    """

    def __init__(self, ledger: _Ledger, chosen: Mask, *, has_ties: bool) -> None:
        self._ledger, self._chosen = ledger, chosen
        self.has_ties = has_ties
        # Stands for these candidates in a cache's key, without keeping their arrays alive.
        self.identity = object()
        self._of_kinds: dict[tuple[str, ...], Ints] = {}
        self._counts: dict[str, int] = {}
        self._by_name: dict[int, Ints] = {}
        self._in_episodes: Episodes | None = None
        self._note_links: Ints | None = None

    def __len__(self) -> int:
        return len(self.seqs)

    @cached_property
    def seqs(self) -> Ints:
        return np.flatnonzero(self._chosen)

    @cached_property
    def start(self) -> Ints:
        return self._ledger.start[self.seqs]

    @cached_property
    def length(self) -> Floats:
        return self._ledger.field("length")[self.seqs].astype(np.float32)

    @cached_property
    def mean_length(self) -> float:
        return float(self.length.mean(dtype=float))

    @cached_property
    def kind(self) -> NDArray[np.uint32]:
        return self._ledger.kind[self.seqs]

    @cached_property
    def is_turn(self) -> Mask:
        is_turn: Mask = self.kind == features.code(TurnBody.KIND)
        return is_turn

    @cached_property
    def has_authors(self) -> bool:
        return bool(np.logical_and(self._ledger.field("first_name"), self._chosen).any())

    def places(self, seqs: Iterable[int] | Ints) -> Ints:
        """The place of each seq, or -1 where it is no candidate."""
        listed = seqs if isinstance(seqs, np.ndarray) else np.fromiter(seqs, np.int64)
        return self._places.take(listed, mode="clip")

    def start_at(self, places: Ints) -> Ints:
        return self._ledger.start[self.seqs[places]]

    def of_kinds(self, *kinds: str) -> Ints:
        if kinds not in self._of_kinds:
            self._of_kinds[kinds] = np.flatnonzero(among(self.kind, map(features.code, kinds)))
        return self._of_kinds[kinds]

    def count(self, kind: str) -> int:
        if kind not in self._counts:
            self._counts[kind] = int(np.count_nonzero(self._chosen & self._ledger.of_kinds(kind)))
        return self._counts[kind]

    def authored_by(self, word: str) -> Ints | None:
        """The places, ascending. None if the word is no author's first or last name."""
        if (code := features.code(word)) not in self._ledger.name_codes:
            return None
        if code not in self._by_name:
            first, last = map(self._ledger.field, ("first_name", "last_name"))
            is_theirs = ((first == code) | (last == code)) & self._chosen
            self._by_name[code] = self.places(np.flatnonzero(is_theirs))
        return self._by_name[code]

    def links_between_notes(self, view: View) -> Ints:
        """The places of the relations that join two memories."""
        if not (self.has_ties and self.count(MemoryBody.KIND) and self.count(RelationBody.KIND)):
            return np.zeros(0, np.int64)
        if self._note_links is None:
            is_memory = self._ledger.of_kinds(MemoryBody.KIND)
            rows = _ties_touching(view, self._ledger, is_memory)
            places = self.places(rows[is_memory.take(rows[:, 1:], mode="clip").all(axis=1), 0])
            self._note_links = places[places >= 0]
        return self._note_links

    def episodes(self, snapshot: Snapshot) -> Episodes:
        if self._in_episodes is None:
            turns = self.of_kinds(TurnBody.KIND)
            seqs = self.seqs[turns]
            episodes = self._ledger.field("episode")[seqs]
            if (erasures := snapshot.controls.erasures).originals:
                # A redacted turn's replacement has the neighbours of the original.
                moved = np.isin(seqs, [*erasures.originals])
                seqs[moved] = [*map(erasures.place, seqs[moved].tolist())]
            self._in_episodes = Episodes(turns, episodes, seqs)
        return self._in_episodes

    def without(self, seqs: Iterable[int] | Ints) -> "Candidates":
        chosen = self._chosen & ~self._ledger.marked(seqs)
        return Candidates(self._ledger, chosen, has_ties=self.has_ties)

    @cached_property
    def _places(self) -> Ints:
        places = np.full(len(self._chosen) + 1, -1)
        places[self.seqs] = np.arange(len(self.seqs))
        return places


def candidates(view: View, filters: Filters) -> Candidates:
    snapshot, moment = view.snapshot, view.moment
    held = cache.of(snapshot)
    ledger: _Ledger = held.get(
        "ledger", partial(_Ledger, snapshot), extend=partial(_Ledger, snapshot)
    )
    if filters.without:
        return candidates(view, replace(filters, without=())).without(filters.without)
    if filters.tags or filters.min_trust:
        return _chosen(view, ledger, filters)
    # As time passes, the answer changes only when a record begins or ends.
    passed = (ledger.begun_by(moment.at), np.count_nonzero(ledger.until <= moment.at))
    episodes = _episodes(view, filters)
    without_code = filters.without_code and len(_mapped(view)) > 0
    key = (
        (frozenset(view.scopes), view.scope_filter.inherits, episodes),
        (*passed, replace(moment, at=moment.at if moment.dated or not moment.knows_all else 0)),
        (tuple(map(features.code, filters.kinds)), filters.since, filters.until),
        (filters.include_past, filters.include_closed, without_code),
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
        chosen &= ~ledger.marked(_mapped(view))
    if filters.kinds:
        chosen &= among(ledger.kind, map(features.code, filters.kinds))
    if (episodes := _episodes(view, filters)) is not None:
        chosen &= among(ledger.field("episode"), episodes)
    if filters.since is not None or filters.until is not None:
        since = -FOREVER if filters.since is None else filters.since
        until = FOREVER if filters.until is None else filters.until
        chosen &= (ledger.start >= since) & (ledger.start <= until)
    for tag in filters.tags:
        chosen &= ledger.marked(tags.bearing(db, tag))
    if filters.min_trust:
        left = Selection(seqs=np.flatnonzero(chosen).tolist())
        low = trust.below(db, left, moment, filters.min_trust, filters.half_life_days)
        chosen &= ~ledger.marked(low)
    return Candidates(ledger, chosen, has_ties=has_ties)


def _mapped(view: View) -> Ints:
    db = view.snapshot.db
    return cache.of(view.snapshot).get("code", lambda: np.fromiter(containers.mapped(db), np.int64))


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


def _ties_touching(view: View, ledger: _Ledger, wanted: Mask) -> Ints:
    """A row for each tie with an end among the wanted: its seq, and those of its two ends."""
    db, tie_count = view.snapshot.db, np.count_nonzero(ledger.of_kinds(*_TIE_KINDS))

    def after(seq: int) -> Ints:
        return numbers(ties.joined(db, seq)).reshape(-1, 3)

    if np.count_nonzero(wanted) * _TIES_PER_LOOKUP < tie_count:
        ends, any_tie = np.flatnonzero(wanted).tolist(), Selection()
        with bounds.screened_by(None):
            found = ties.find(db, any_tie, subjects=ends) + ties.find(db, any_tie, objects=ends)
        return np.array(found, np.int64).reshape(-1, 3)
    every: Ints = cache.of(view.snapshot).get(
        "ties", lambda: after(0), extend=lambda old, n: np.vstack((old, after(n)))
    )
    touching: Ints = every[wanted.take(every[:, 1:], mode="clip").any(axis=1)]
    return touching


def _detached(view: View, ledger: _Ledger, in_view: Mask, filters: Filters) -> Iterable[int]:
    """Relations and details (ties) that belong to a record that is out of view."""
    is_hidden = (ledger.scope != 0) & ~in_view
    is_loose = ledger.marked(_ties_touching(view, ledger, is_hidden)[:, 0]) & in_view
    loose = np.flatnonzero(is_loose).tolist()
    return loose if filters.include_past else graph.detached(view, loose)
