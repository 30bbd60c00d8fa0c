"""Cited records as text to compare with, and the conversation around them."""

from bisect import bisect_left
from collections.abc import Sequence

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import TurnBody
from ...projections.tables import records, search
from ...projections.tables.records import Selection
from ..language.passages import Roots
from ..language.support import Setting
from ..language.support_details import Source
from .examination import Examination

_KEPT_CHARS = 4_000_000
_LEAST_COST_CHARS = 2_000
# A record often cites one turn of an exchange, and takes some words from the others.
_TURNS_BEFORE, _TURNS_AFTER = 3, 1
_MOST_CITED_TURNS = 8
_TURNS_FOR_SPEAKERS = 50


class Sources:
    """A record is read once, however many others cite it, while memory allows."""

    def __init__(self, exam: Examination) -> None:
        self._exam, self.roots = exam, Roots()
        self._read: dict[int, Source] = {}
        self._chars = 0
        self._episodes: dict[int, tuple[list[int], set[str]]] = {}

    def of(self, event: Event) -> Source:
        # Taking it out and putting it back keeps the least recently used one first.
        source = self._read.pop(event.seq, None)
        if source is None:
            source = self._source(event)
            self._chars += _cost(source)
            while self._chars > _KEPT_CHARS and self._read:
                self._chars -= _cost(self._read.pop(next(iter(self._read))))
        self._read[event.seq] = source
        return source

    def _source(self, event: Event) -> Source:
        body, day = event.body, clock.to_datetime(event.header.start).date()
        if isinstance(body, TurnBody):
            return Source(body.text, self.roots, body.author, day, body.role.lower())
        if not isinstance(body, Scoped):
            return Source("", self.roots)
        return Source(f"{body.display_text()}\n{body.search_text() or ''}", self.roots, day=day)

    def setting(self, labels: Sequence[str], cited: Sequence[Event]) -> Setting:
        """It reads the projections, so it can be used only after the pass."""
        speakers: set[str] = set()
        around: set[int] = set()
        for turn in cited[:_MOST_CITED_TURNS]:
            if isinstance(turn.body, TurnBody) and turn.header.episode is not None:
                seqs, authors = self._episode(turn.header.episode)
                speakers |= authors
                at = bisect_left(seqs, turn.seq)
                around.update(seqs[max(at - _TURNS_BEFORE, 0) : at + 1 + _TURNS_AFTER])
        events = filter(None, map(self._exam.event, sorted(around - {one.seq for one in cited})))
        scopes = sorted({one.header.scope or 0 for one in cited})
        theirs = Selection(scopes=scopes, kinds=[TurnBody.KIND])

        def has_come_up(name: str) -> bool:
            return bool(search.having_all(self._exam.searchable_db, name, theirs, 1))

        return Setting(labels, speakers, [self.of(event) for event in events], has_come_up)

    def _episode(self, number: int) -> tuple[list[int], set[str]]:
        if number not in self._episodes:
            turns = Selection(kinds=[TurnBody.KIND], episodes=[number])
            seqs = records.find(self._exam.trusted_db, turns)
            sample = seqs[:: len(seqs) // _TURNS_FOR_SPEAKERS | 1]
            bodies = (event.body for event in filter(None, map(self._exam.event, sample)))
            authors = {one.author for one in bodies if isinstance(one, TurnBody) and one.author}
            self._episodes[number] = seqs, authors
        return self._episodes[number]


def _cost(source: Source) -> int:
    return max(len(source.text), _LEAST_COST_CHARS)
