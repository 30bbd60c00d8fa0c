"""The block for a prompt: what fits a token budget, in a fixed order."""

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from ..ledger.event import Event
from ..ledger.kinds.records import MemoryBody, TurnBody
from ..ledger.kinds.todos import ReminderBody
from ..projections.state import outdated
from ..projections.state.revisions import when
from ..projections.state.showings import Had
from ..projections.state.view import View
from ..projections.tables import links, records
from ..projections.tables.records import Selection
from .context_lines import estimate_tokens
from .context_matches import matches
from .context_sections import (
    LATEST_FIRST,
    MOST_MISFITS,
    RECENT_TURNS,
    SECTIONS,
    ActiveSummaries,
    Line,
    OlderSummaries,
    RecentTurns,
    Related,
    Request,
    Section,
    Sources,
)

_RELEVANT_SHARE = 0.75
_TITLES_SHARE = 0.1
_TITLE_TOKENS = 45
_MOST_RELATED = 8
_MOST_BARE_CHANGES = 3
_MOST_REVISIONS = 4


class Block(msgspec.Struct, frozen=True):
    text: str
    tokens: int
    shown: dict[str, list[Event]]
    left_out: dict[str, int]


class _Draft:
    def __init__(self, sources: Sources) -> None:
        self.sources, self.view, self.request = sources, sources.view, sources.request
        self.sections = {kind: kind(sources) for kind in SECTIONS}
        self.by_priority = sorted(self.sections.values(), key=lambda section: section.PRIORITY)
        self.lines: dict[type[Section], list[Line]] = {kind: [] for kind in SECTIONS}
        self.taken = set(sources.had)
        # With a floor, only what was relevant counts as left out.
        self.wanted: set[int] | None = None
        self._waiting = {section: section.lines() for section in self.by_priority}
        self.room = self.request.budget - estimate_tokens(self._last_line(self._left_out()))

    def add(self, section: Section, line: Line, keep: int) -> bool:
        """Add the line if that leaves `keep` tokens. A record is shown once."""
        (event, text), lines = line, self.lines[type(section)]
        heading = "" if lines else f"## {section.HEADING}\n"
        if not lines and isinstance(section, RecentTurns | Related):
            heading += LATEST_FIRST
        cost = estimate_tokens(f"{heading}{text}\n")
        if event.seq not in self.taken:
            if self.room - cost < keep:
                return False
            self.room -= cost
            self.taken.add(event.seq)
            lines.append(line)
        return True

    def add_match(self, seq: int, keep: int, depth: int = 0) -> None:
        """Add a record to its own section, and before it whatever has taken its place."""
        event = self.view.snapshot.event(seq)
        if seq not in self.taken:
            section = self.section_of(event)
            line = section.line(seq)
            if depth < _MOST_REVISIONS:
                self.add_revisions(event, keep, depth + 1)
            self.add(section, line, keep)

    def add_revisions(self, event: Event, keep: int, depth: int = 1) -> None:
        if isinstance(event.body, TurnBody):
            for seq in outdated.successors(self.view, event):
                self.add_match(seq, keep, depth)
        if later := self.sources.lines.revisions.of(event):
            self.add_match(later.seq, keep, depth)

    def section_of(self, event: Event) -> Section:
        return next(section for section in self.by_priority if section.takes(event))

    def shown(self) -> Iterator[Event]:
        return (event for lines in self.lines.values() for event, _ in lines)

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

    def give_shares(self, sections: Iterable[Section]) -> None:
        room = self.room
        for section in sections:
            self.fill(section, max(self.room - int(room * section.SHARE), 0))

    def finished(self) -> Block:
        order = [kind for kind in SECTIONS if self.lines[kind]]
        if self.request.had is not None:
            # These are other conversations' turns, which matter less than what was kept of them.
            order.sort(key=lambda kind: (kind is RecentTurns) + 2 * (kind is Related))
        parts = [text for kind in order for text in self.sections[kind].printed(self.lines[kind])]
        left_out = self._left_out()
        text = "\n".join(filter(None, [*parts, self._last_line(left_out)]))
        if estimate_tokens(text) > self.request.budget:
            text = ""
        shown = {
            kind.NAME: [event for event, _ in self.lines[kind]] for kind in (*order, *SECTIONS)
        }
        return Block(text, estimate_tokens(text), shown, left_out)

    def _left_out(self) -> dict[str, int]:
        counted = [section for section in self.by_priority if section.LEFT_OUT]
        if self.wanted is None:
            shown = [(self.sections[k], event) for k in SECTIONS for event, _ in self.lines[k]]
            return {one.NAME: one.total - _count(one, shown) for one in counted}
        missed = map(self.view.snapshot.event, self.wanted - self.taken)
        placed = [(self.section_of(event), event) for event in missed]
        return {one.NAME: _count(one, placed) for one in counted}

    def _last_line(self, left_out: dict[str, int]) -> str:
        parts = [
            section.LEFT_OUT.format(count, s="s" * (count > 1), ies="ies" if count > 1 else "y")
            for section in self.by_priority
            if section.LEFT_OUT and (count := left_out[section.NAME])
        ]
        return f"Left out: {', '.join(parts)}." if parts else ""


def _count(section: Section, placed: list[tuple[Section, Event]]) -> int:
    return sum(place is section or section.counts(event) for place, event in placed)


def build(
    view: View,
    budget: int,
    episode: str | None = None,
    query: str | None = None,
    *,
    recent_turns: int = RECENT_TURNS,
    min_score: float | None = None,
    had: Had | None = None,
) -> Block:
    recent_turns = recent_turns if min_score is None else 0
    request = Request(budget, episode, query, recent_turns, min_score, had)
    draft = _Draft(Sources(view, request))
    sharing = [section for section in draft.by_priority if section.SHARE]
    urgent = [section for section in sharing if section.IS_URGENT]
    draft.give_shares(urgent)
    if request.query is not None and request.min_score is not None:
        wanted = _add_matches(draft, request.query, keep=0)
        draft.wanted = {*wanted, *(seq for section in urgent for seq in section.seqs)}
        for section in urgent:
            draft.fill(section, 0)
        return draft.finished()
    if request.query is not None:
        _add_matches(draft, request.query, keep=int(draft.room * (1 - _RELEVANT_SHARE)))
    # Each section first gets its share, then whatever the others did not use.
    room = draft.room
    draft.give_shares(section for section in sharing if not section.IS_URGENT)
    for event in [*draft.shown()]:
        draft.add_revisions(event, 0)
    unshown = draft.sections[ActiveSummaries].total - len(draft.lines[ActiveSummaries])
    for_titles = min(int(max(room, 0) * _TITLES_SHARE), _TITLE_TOKENS * unshown)
    for section in sharing:
        draft.fill(section, for_titles)
    draft.fill(draft.sections[OlderSummaries], 0)
    return draft.finished()


def _add_matches(draft: _Draft, query: str, keep: int) -> list[int]:
    """Returns the matches that were worth a line, whether or not they fitted."""
    view, request = draft.view, draft.request
    hits = matches(view, query, request.min_score, request.had.turns if request.had else ())
    turns = records.find(view.snapshot.db, Selection(seqs=hits, kinds=[TurnBody.KIND]))
    older_turns = set(turns).difference(draft.sections[RecentTurns].seqs)
    # Counted whether or not the conversation has them, or each prompt would bring the next best.
    related, wanted = 0, []
    for seq in hits:
        # Once there is no place for them, older turns are not even read.
        if related >= _MOST_RELATED and seq in older_turns:
            continue
        event = view.snapshot.event(seq)
        if isinstance(draft.section_of(event), Related):
            # It waits for its own words, and a likeness to them is not enough.
            if isinstance(event.body, ReminderBody) and event.body.keywords:
                continue
            if related >= _MOST_RELATED or _only_repeats_a_memory(draft, event):
                continue
            related += 1
        wanted.append(seq)
        draft.add_match(seq, keep)
    if said := [event for event in draft.shown() if isinstance(event.body, TurnBody)]:
        bare = draft.sources.lines.revisions.bare_changes_after(min(said, key=when))
        for event in bare[:_MOST_BARE_CHANGES]:
            draft.add_match(event.seq, keep)
    return wanted


def _only_repeats_a_memory(draft: _Draft, turn: Event) -> bool:
    if not isinstance(turn.body, TurnBody):
        return False
    snapshot, said = draft.view.snapshot, turn.body.text.strip(" .!")
    drawn = draft.taken.intersection(links.sources(snapshot.db, turn.seq, "cites"))
    bodies = (snapshot.event(seq).body for seq in drawn)
    return any(isinstance(body, MemoryBody) and said in body.text for body in bodies)
