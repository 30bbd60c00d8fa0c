"""The block for a prompt: what fits a token budget, in a fixed order."""

from collections.abc import Iterator
from itertools import chain

import msgspec

from ..ledger.event import Event
from ..ledger.kinds.records import TurnBody
from ..projections.state.view import View
from ..projections.tables import records
from ..projections.tables.records import Selection
from .context_lines import estimate_tokens
from .context_sections import (
    MOST_MISFITS,
    SECTIONS,
    ActiveSummaries,
    Line,
    OlderSummaries,
    RecentTurns,
    Related,
    Section,
    Sources,
)
from .ranking import rank

RECENT_TURNS = 12
_RELEVANT_SHARE = 0.75
_TITLES_SHARE = 0.1
_TITLE_TOKENS = 45
_MOST_RELATED = 8
_MOST_HITS = 60


class Block(msgspec.Struct, frozen=True):
    text: str
    tokens: int
    shown: dict[str, list[Event]]
    left_out: dict[str, int]


class _Draft:
    def __init__(self, sources: Sources, budget: int) -> None:
        self.budget = budget
        self.sections = {kind: kind(sources) for kind in SECTIONS}
        self.by_priority = sorted(self.sections.values(), key=lambda section: section.PRIORITY)
        self.lines: dict[type[Section], list[Line]] = {kind: [] for kind in SECTIONS}
        self._waiting = {section: section.lines() for section in self.by_priority}
        self._taken: set[int] = set()
        self.room = budget - estimate_tokens(self._last_line(self._left_out()))

    def add(self, section: Section, line: Line, keep: int) -> bool:
        """Add the line if that leaves `keep` tokens. A record is shown once."""
        (event, text), lines = line, self.lines[type(section)]
        heading = "" if lines else f"## {section.HEADING}\n"
        cost = estimate_tokens(f"{heading}{text}\n")
        if event.seq not in self._taken:
            if self.room - cost < keep:
                return False
            self.room -= cost
            self._taken.add(event.seq)
            lines.append(line)
        return True

    def fill(self, section: Section, keep: int) -> None:
        """Take the section's next lines while they fit."""
        misfits, lines = [], self._waiting[section]
        for line in lines:
            if not self.add(section, line, keep):
                misfits.append(line)
                # A dialogue with a hole in it would mislead.
                if isinstance(section, RecentTurns) or len(misfits) >= MOST_MISFITS:
                    break
        self._waiting[section] = chain(misfits, lines)

    def give_shares(self, sections: list[Section]) -> None:
        room = self.room
        for section in sections:
            self.fill(section, max(self.room - int(room * section.SHARE), 0))

    def finished(self) -> Block:
        parts = []
        for kind, lines in self.lines.items():
            if kind.IS_CHRONOLOGICAL:
                lines.sort(key=lambda line: line[0].seq)
            if lines:
                parts += [f"## {kind.HEADING}", *(text for _, text in lines)]
        left_out = self._left_out()
        text = "\n".join(filter(None, [*parts, self._last_line(left_out)]))
        if estimate_tokens(text) > self.budget:
            text = ""
        shown = {kind.NAME: [event for event, _ in lines] for kind, lines in self.lines.items()}
        return Block(text, estimate_tokens(text), shown, left_out)

    def _left_out(self) -> dict[str, int]:
        return {
            section.NAME: section.total
            - sum(
                kind is type(section) or section.counts(event)
                for kind, lines in self.lines.items()
                for event, _ in lines
            )
            for section in self.by_priority
            if section.LEFT_OUT
        }

    def _last_line(self, left_out: dict[str, int]) -> str:
        parts = [
            section.LEFT_OUT.format(count, s="s" * (count > 1), ies="ies" if count > 1 else "y")
            for section in self.by_priority
            if section.LEFT_OUT and (count := left_out[section.NAME])
        ]
        return f"Left out: {', '.join(parts)}." if parts else ""


def build(
    view: View,
    budget: int,
    episode: str | None = None,
    query: str | None = None,
    recent_turns: int = RECENT_TURNS,
) -> Block:
    sources = Sources(view, budget, episode, recent_turns, has_query=query is not None)
    draft = _Draft(sources, budget)
    sharing = [section for section in draft.by_priority if section.SHARE]
    draft.give_shares([section for section in sharing if section.IS_URGENT])
    if query is not None:
        keep = int(draft.room * (1 - _RELEVANT_SHARE))
        for section, line in _matches(view, query, draft):
            draft.add(section, line, keep)
    # Each section first gets its share, then whatever the others did not use.
    room = draft.room
    draft.give_shares([section for section in sharing if not section.IS_URGENT])
    unshown = draft.sections[ActiveSummaries].total - len(draft.lines[ActiveSummaries])
    for_titles = min(int(max(room, 0) * _TITLES_SHARE), _TITLE_TOKENS * unshown)
    for section in sharing:
        draft.fill(section, for_titles)
    draft.fill(draft.sections[OlderSummaries], 0)
    return draft.finished()


def _matches(view: View, query: str, draft: _Draft) -> Iterator[tuple[Section, Line]]:
    hits = [seq for seq, _ in rank(view, query, limit=_MOST_HITS)]
    turns = records.find(view.snapshot.db, Selection(seqs=hits, kinds=[TurnBody.KIND]))
    older_turns = set(turns).difference(draft.sections[RecentTurns].seqs)
    for seq in hits:
        is_full = len(draft.lines[Related]) >= _MOST_RELATED
        # Once there is no place for them, older turns are not even read.
        if is_full and seq in older_turns:
            continue
        event = view.snapshot.event(seq)
        section = next(one for one in draft.by_priority if one.takes(event))
        if not (is_full and isinstance(section, Related)):
            yield section, section.line(seq)
