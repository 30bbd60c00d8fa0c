"""The block for a prompt: what fits a token budget, in a fixed order."""

from collections.abc import Iterator, Sized
from itertools import chain, islice
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..ledger.event import Event
from ..ledger.kinds.base import Scoped
from ..ledger.kinds.decisions import AttemptBody, DecisionBody
from ..ledger.kinds.records import FactBody, MemoryBody, SummaryBody, TurnBody
from ..projections.state import reminders
from ..projections.state.review import Reviewer
from ..projections.state.view import View
from ..projections.tables import names, records
from ..projections.tables.records import Selection
from .context_lines import Lines, estimate_tokens
from .ranking import rank, totals

Section = Literal[
    "recent_turns",
    "current_values",
    "decisions_due",
    "failed_attempts",
    "memories",
    "related",
    "older_summaries",
    "active_summaries",
]
Line = tuple[Event, str]

_HEADINGS: dict[Section, str] = {
    "recent_turns": "## Recent turns",
    "current_values": "## Current values",
    "decisions_due": "## Decisions due for review",
    "failed_attempts": "## Failed attempts",
    "memories": "## Memories",
    "related": "## Related to the query",
    "older_summaries": "## Older summaries (titles)",
    "active_summaries": "## Active summaries",
}
# In order of priority: each section's share of the room, and how to get what it leaves out.
_SHARES: dict[Section, tuple[float, str]] = {
    "decisions_due": (0.1, "{} due decision{s} (review)"),
    "current_values": (0.3, "{} value{s} (current)"),
    "recent_turns": (0.2, "{} turn{s} (recall)"),
    "memories": (0.15, "{} memor{ies} (recall)"),
    "failed_attempts": (0.05, "{} failed attempt{s} (attempts)"),
    "active_summaries": (0.15, "{} summar{ies} (recall)"),
}
_RELEVANT_SHARE = 0.75
_TITLES_SHARE = 0.1
_TITLE_TOKENS = 45
_SHORTEST_LINE_TOKENS = 10
RECENT_TURNS = 12
_MOST_RELATED = 8
_MOST_HITS = 60
_MOST_MISFITS = 5


class Block(msgspec.Struct, frozen=True):
    text: str
    tokens: int
    shown: dict[Section, list[Event]]
    left_out: dict[Section, int]


def _left_out_line(counts: dict[Section, int]) -> str:
    parts = [
        wording.format(count, s="s" * (count > 1), ies="ies" if count > 1 else "y")
        for name, (_, wording) in _SHARES.items()
        if (count := counts[name])
    ]
    return f"Left out: {', '.join(parts)}." if parts else ""


class _Sources:
    """Each section's lines, best first, read only as far as they are taken."""

    def __init__(
        self, view: View, budget: int, episode: str | None, recent_turns: int, *, has_query: bool
    ) -> None:
        self.view, self._episode = view, episode
        self._most_lines = budget // _SHORTEST_LINE_TOKENS + _MOST_MISFITS
        self.lines = Lines(view, max(budget // 2, 40))
        db = view.snapshot.db
        episodes = None if episode is None else [*names.episodes(db, None, episode)]
        self._turns = replace(view.holding(TurnBody.KIND), episodes=episodes)
        self._summaries = replace(view.holding(SummaryBody.KIND), episodes=episodes)
        self._facts, self._memories = view.current(FactBody.KIND), view.current(MemoryBody.KIND)
        self._reviewer = Reviewer(view.snapshot, view.moment)
        self._due = reminders.due_decisions(view, self._reviewer)
        self._failed = reminders.failed_attempts(view)
        if has_query:
            turns, facts, memories = totals(view, (TurnBody.KIND, FactBody.KIND, MemoryBody.KIND))
            turns = turns if episode is None else view.count(self._turns)
        else:
            turns, facts, memories = map(view.count, (self._turns, self._facts, self._memories))
        self.totals: dict[Section, int] = {
            "recent_turns": turns,
            "current_values": facts,
            "decisions_due": len(self._due),
            "failed_attempts": len(self._failed),
            "memories": memories,
            "active_summaries": view.count(self._summaries),
        }
        self._recent_turns = list(islice(self._newest(self._turns), recent_turns))

    def by_section(self) -> dict[Section, Iterator[Line]]:
        lines = self.lines
        return {
            "decisions_due": map(self._due_decision, self._due),
            "current_values": self._live(self._newest(self._facts), FactBody),
            "recent_turns": self._live(iter(self._recent_turns), TurnBody, self._episode),
            "memories": self._live(self._newest(self._memories), MemoryBody),
            "failed_attempts": map(self._failed_attempt, self._failed),
            "active_summaries": (
                (event, lines.record(event, body))
                for event, body, live in self._all_summaries()
                if live
            ),
        }

    def titles(self) -> Iterator[Line]:
        """Of active summaries, and of covered ones that were given a title."""
        for event, body, is_live in self._all_summaries():
            if is_live or body.title:
                yield event, self.lines.title(event, body)

    def relevant(self, query: str, related: Sized) -> Iterator[tuple[Section, Line]]:
        """`related` is that section so far. Once it is full, older turns are not even read."""
        hits = [seq for seq, _ in rank(self.view, query, limit=_MOST_HITS)]
        turns = records.find(self.view.snapshot.db, Selection(seqs=hits, kinds=[TurnBody.KIND]))
        older_turns = set(turns).difference(self._recent_turns)
        for seq in hits:
            if seq in older_turns and len(related) >= _MOST_RELATED:
                continue
            if seq in self._due:
                yield "decisions_due", self._due_decision(seq)
            elif seq in self._failed:
                yield "failed_attempts", self._failed_attempt(seq)
            else:
                event, body = self.view.load_live(seq, Scoped)
                section = self._section_of(event, body)
                yield (
                    section,
                    (event, self.lines.record(event, body, with_kind=section == "related")),
                )

    def counts_as_turn(self, event: Event) -> bool:
        return isinstance(event.body, TurnBody) and self._episode in (None, event.body.episode)

    def _due_decision(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, DecisionBody)
        return event, self.lines.due_decision(self._reviewer.assess(event, body))

    def _failed_attempt(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, AttemptBody)
        return event, self.lines.failed_attempt(self._reviewer.attempt(event, body))

    def _section_of(self, event: Event, body: Scoped) -> Section:
        if event.seq in self._recent_turns:
            return "recent_turns"
        if isinstance(body, SummaryBody) and self._episode in (None, body.episode):
            return "active_summaries"
        if isinstance(body, FactBody | MemoryBody):
            return "current_values" if isinstance(body, FactBody) else "memories"
        return "related"

    def _newest(self, selection: Selection) -> Iterator[int]:
        # One scope at a time is read off an index; several together would be sorted whole.
        db, order = self.view.snapshot.db, records.NEWEST_FIRST
        parts = [selection]
        if self.view.scope_filter.inherits and selection.episodes is None:
            parts = [replace(selection, scopes=[number]) for number in self.view.scopes]
        yield from sorted(
            chain.from_iterable(records.find(db, one, order, self._most_lines) for one in parts),
            reverse=True,
        )

    def _live(
        self, seqs: Iterator[int], body_type: type[Scoped], episode: str | None = None
    ) -> Iterator[Line]:
        for seq in seqs:
            event, body = self.view.load_live(seq, body_type, episode=episode)
            yield event, self.lines.record(event, body)

    def _all_summaries(self) -> Iterator[tuple[Event, SummaryBody, bool]]:
        for seq in self._newest(self._summaries):
            event, body, standing = self.view.load(seq, SummaryBody, episode=self._episode)
            yield event, body, standing.state == "live"


class _Draft:
    def __init__(self, room: int) -> None:
        self.room = room
        self.sections: dict[Section, list[Line]] = {section: [] for section in _HEADINGS}
        self._taken: set[int] = set()

    def add(self, section: Section, line: Line, keep: int) -> bool:
        """Add the line if that leaves `keep` tokens. A record is shown once."""
        event, text = line
        heading = "" if self.sections[section] else f"{_HEADINGS[section]}\n"
        cost = estimate_tokens(f"{heading}{text}\n")
        if event.seq not in self._taken:
            if self.room - cost < keep:
                return False
            self.room -= cost
            self._taken.add(event.seq)
            self.sections[section].append(line)
        return True

    def fill(self, section: Section, lines: Iterator[Line], keep: int) -> Iterator[Line]:
        """Take lines while they fit, and return the rest."""
        misfits = []
        for line in lines:
            if not self.add(section, line, keep):
                misfits.append(line)
                # A dialogue with a hole in it would mislead.
                if section == "recent_turns" or len(misfits) >= _MOST_MISFITS:
                    break
        return chain(misfits, lines)


def build(
    view: View,
    budget: int,
    episode: str | None = None,
    query: str | None = None,
    recent_turns: int = RECENT_TURNS,
) -> Block:
    sources = _Sources(view, budget, episode, recent_turns, has_query=query is not None)
    draft = _Draft(budget - estimate_tokens(_left_out_line(sources.totals)))
    if query is not None:
        keep = int(draft.room * (1 - _RELEVANT_SHARE))
        for section, line in sources.relevant(query, draft.sections["related"]):
            if section != "related" or len(draft.sections[section]) < _MOST_RELATED:
                draft.add(section, line, keep)
    # Each section first gets its share, then whatever the others did not use.
    waiting, room = sources.by_section(), draft.room
    for section, (share, _) in _SHARES.items():
        waiting[section] = draft.fill(
            section, waiting[section], max(draft.room - int(room * share), 0)
        )
    unshown = sources.totals["active_summaries"] - len(draft.sections["active_summaries"])
    for_titles = min(int(max(room, 0) * _TITLES_SHARE), _TITLE_TOKENS * unshown)
    for section in _SHARES:
        draft.fill(section, waiting[section], for_titles)
    draft.fill("older_summaries", sources.titles(), 0)
    return _finished(draft, sources, budget)


def _finished(draft: _Draft, sources: _Sources, budget: int) -> Block:
    for section in ("recent_turns", "older_summaries", "active_summaries"):
        draft.sections[section].sort(key=lambda line: line[0].seq)
    shown = {section: [event for event, _ in lines] for section, lines in draft.sections.items()}
    left_out = {section: total - len(shown[section]) for section, total in sources.totals.items()}
    left_out["active_summaries"] -= len(shown["older_summaries"])
    left_out["recent_turns"] -= sum(map(sources.counts_as_turn, shown["related"]))
    parts = []
    for section, lines in draft.sections.items():
        if lines:
            parts += [_HEADINGS[section], *(text for _, text in lines)]
    text = "\n".join(filter(None, [*parts, _left_out_line(left_out)]))
    if estimate_tokens(text) > budget:
        text = ""
    return Block(text, estimate_tokens(text), shown, left_out)
