"""The sections of the block for a prompt. To add one, subclass `Section` and list it below."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from ..ledger.base.errors import misplaced
from ..ledger.event import Event
from ..ledger.kinds.base import Scoped
from ..ledger.kinds.decisions import AttemptBody, DecisionBody
from ..ledger.kinds.records import FactBody, MemoryBody, SummaryBody, TurnBody
from ..ledger.kinds.todos import ReminderBody
from ..projections.state import reminders
from ..projections.state.review import Reviewer
from ..projections.state.showings import Had
from ..projections.state.todos import Todos
from ..projections.state.view import View
from ..projections.tables import names, pins, records, trust
from ..projections.tables.records import Selection
from ..text.small_talk import is_small_talk
from .context_lines import Lines
from .ranking import totals
from .triggers import Triggers

Line = tuple[Event, str]

_SHORTEST_LINE_TOKENS = 10
MOST_MISFITS = 5
RECENT_TURNS = 12
LATEST_FIRST = " (latest conversation first)"


class Request(msgspec.Struct, frozen=True):
    budget: int
    episode: str | None
    query: str | None
    recent_turns: int
    min_score: float | None
    # What the conversation that the block is for already has, if the caller named one.
    had: Had | None


class Sources:
    """What the sections of one block draw on."""

    def __init__(self, view: View, request: Request) -> None:
        self.view, self.request, self.episode = view, request, request.episode
        self.had = {*request.had.shown, *request.had.turns} if request.had else set()
        self.lines = Lines(view, max(request.budget // 2, 40))
        self.reviewer = Reviewer(view.snapshot, view.moment)
        self._most_lines = request.budget // _SHORTEST_LINE_TOKENS + MOST_MISFITS + len(self.had)

    @cached_property
    def open_decisions(self) -> list[int]:
        return reminders.open_decisions(self.view)

    @cached_property
    def due_decisions(self) -> list[int]:
        return reminders.due_decisions(self.view, self.reviewer, self.open_decisions)

    @cached_property
    def memories(self) -> Selection:
        return self.view.current(MemoryBody.KIND)

    @cached_property
    def pinned(self) -> list[int]:
        """The strongest source first, so that passing rules cannot crowd out a confirmed one."""
        db = self.view.snapshot.db
        if not (every := pins.every(db)):
            return []
        strengths = trust.strengths(db, replace(self.memories, seqs=every), self.view.moment)
        return sorted(strengths, key=lambda seq: (strengths[seq], seq), reverse=True)

    def in_episode(self, kind: str) -> Selection:
        db, episode = self.view.snapshot.db, self.episode
        episodes = None if episode is None else [*names.episodes(db, None, episode)]
        return replace(self.view.holding(kind), episodes=episodes)

    def count(self, kind: str, selection: Selection) -> int:
        """`selection` is every current record of the kind, or those of some episodes."""
        if self.request.query is not None and selection.episodes is None:
            return totals(self.view, [kind])[0]
        return self.view.count(selection)

    def newest(self, selection: Selection) -> Iterator[int]:
        """As many as the budget could hold."""
        # One scope at a time is read off an index; several together would be sorted whole.
        db, order = self.view.snapshot.db, records.NEWEST_FIRST
        parts = [selection]
        if self.view.scope_filter.inherits and selection.episodes is None:
            parts = [replace(selection, scopes=[number]) for number in self.view.scopes]
        # A redacted record's replacement looks new, but keeps the place of the original.
        erasures = self.view.snapshot.controls.erasures
        limit = self._most_lines + len(erasures.originals)
        yield from sorted(
            chain.from_iterable(records.find(db, one, order, limit) for one in parts),
            key=erasures.place,
            reverse=True,
        )


class Section:
    # Its key in `left_out`.
    NAME: ClassVar[str]
    HEADING: ClassVar[str]
    # How the last line counts what did not fit, and the operation that gets it. None: not counted.
    LEFT_OUT: ClassVar[str | None] = None
    # Sections take their share of the room in the order of priority, lowest number first.
    PRIORITY: ClassVar[int] = 100
    SHARE: ClassVar[float] = 0
    # Whether it takes its share before the query's matches, and is shown even if nothing matches.
    IS_URGENT: ClassVar[bool] = False
    # Whether its lines are printed oldest first, and not best first.
    IS_CHRONOLOGICAL: ClassVar[bool] = False
    BODY: ClassVar[type[Scoped]] = Scoped

    # Its records, best first, and how many there are in all. `find` sets both.
    seqs: Iterable[int] = ()
    total = 0

    def __init__(self, sources: Sources) -> None:
        self.sources, self.view = sources, sources.view
        self.find()

    def find(self) -> None:
        pass

    def list_all(self, seqs: list[int]) -> None:
        self.seqs, self.total = seqs, len(seqs)

    def when(self, turn: Event) -> tuple[int, int]:
        return turn.header.start, self.view.snapshot.controls.erasures.place(turn.seq)

    def takes(self, event: Event) -> bool:
        """Whether a record that the query matched belongs here. The first by priority gets it."""
        return isinstance(self.seqs, list) and event.seq in self.seqs

    def counts(self, event: Event) -> bool:
        """Whether a record that another section shows is part of `total`."""
        return False

    def line(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, self.BODY)
        return event, self.sources.lines.record(event, body)

    def lines(self) -> Iterator[Line]:
        """Read only as far as they are taken."""
        return (self.line(seq) for seq in self.seqs if seq not in self.sources.had)

    def printed(self, lines: list[Line]) -> list[str]:
        if self.IS_CHRONOLOGICAL:
            lines.sort(key=lambda line: line[0].seq)
        return [f"## {self.HEADING}", *(text for _, text in lines)]


class DueReminders(Section):
    NAME, HEADING = "reminders", "Reminders that are due (`retract` dismisses one)"
    LEFT_OUT, PRIORITY, SHARE, IS_URGENT = "{} due reminder{s} (reminders)", -10, 0.5, True

    def find(self) -> None:
        self.list_all([one.seq for one, _ in Triggers(self.view, self.sources.request.query).due()])
        # Unlike the rest, they are given again until they are dismissed.
        self.sources.had.difference_update(self.seqs)

    def line(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, ReminderBody)
        return event, self.sources.lines.reminder(event, body)


class OpenTodos(Section):
    NAME, HEADING, LEFT_OUT = "todos", "Open to-dos", "{} to-do{s} (todos)"
    PRIORITY, SHARE = 15, 0.15

    def find(self) -> None:
        self._todos = Todos(self.view)
        self._rows = {row.seq: row for row in self._todos.most_pressing()}
        self.list_all([*self._rows])

    def line(self, seq: int) -> Line:
        event, body = self._todos.load(self._rows[seq])
        return event, self.sources.lines.todo(event, body)

    def printed(self, lines: list[Line]) -> list[str]:
        places = {seq: place for place, seq in enumerate(self._rows)}
        lines.sort(key=lambda line: places[line[0].seq])
        return super().printed(lines)


class Pinned(Section):
    NAME, HEADING, LEFT_OUT = "pinned", "Pinned", "{} pinned memor{ies} (memories)"
    PRIORITY, SHARE, IS_URGENT, BODY = 0, 0.6, True, MemoryBody

    def find(self) -> None:
        self.list_all(self.sources.pinned)

    def line(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, MemoryBody)
        if not body.pinned:
            raise misplaced(event.id)
        return event, self.sources.lines.record(event, body)


class RecentTurns(Section):
    NAME, HEADING, LEFT_OUT = "recent_turns", "Recent turns", "{} turn{s} (recall)"
    PRIORITY, SHARE = 30, 0.2

    def find(self) -> None:
        sources, turns = self.sources, self.sources.in_episode(TurnBody.KIND)
        seqs = filter(self._has_text, sources.newest(turns))
        if sources.request.had is not None:
            seqs = filter(self._is_news, seqs)
        self.seqs = [*islice(seqs, sources.request.recent_turns)]
        self.total = sources.count(TurnBody.KIND, turns)

    def _has_text(self, seq: int) -> bool:
        return bool(self.view.load_live(seq, TurnBody)[1].text)

    def _is_news(self, seq: int) -> bool:
        is_had = seq in self.sources.had
        return not (is_had or is_small_talk(self.view.load_live(seq, TurnBody)[1].text))

    def printed(self, lines: list[Line]) -> list[str]:
        """A dialogue reads oldest first, but a later conversation overrules an earlier one."""
        lines.sort(key=lambda line: self.when(line[0]))
        ends = {event.header.episode: self.when(event) for event, _ in lines}
        lines.sort(key=lambda line: ends[line[0].header.episode], reverse=True)
        order = LATEST_FIRST if len(ends) > 1 else ""
        return [f"## {self.HEADING}{order}", *(text for _, text in lines)]

    def counts(self, event: Event) -> bool:
        body = event.body
        return isinstance(body, TurnBody) and self.sources.episode in (None, body.episode)

    def line(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, TurnBody, episode=self.sources.episode)
        return event, self.sources.lines.record(event, body)


class CurrentValues(Section):
    NAME, HEADING, LEFT_OUT = "current_values", "Current values", "{} value{s} (current)"
    PRIORITY, SHARE, BODY = 20, 0.3, FactBody

    def find(self) -> None:
        facts = self.view.current(FactBody.KIND)
        self.seqs, self.total = self.sources.newest(facts), self.sources.count(FactBody.KIND, facts)

    def takes(self, event: Event) -> bool:
        return isinstance(event.body, FactBody)


class DueDecisions(Section):
    NAME, HEADING = "decisions_due", "Decisions due for review"
    LEFT_OUT, PRIORITY, SHARE = "{} due decision{s} (review)", 10, 0.1

    def find(self) -> None:
        self.list_all(self.sources.due_decisions)

    def line(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, DecisionBody)
        return event, self.sources.lines.due_decision(self.sources.reviewer.assess(event, body))


class StandingDecisions(Section):
    NAME, HEADING, LEFT_OUT = "decisions", "Standing decisions", "{} decision{s} (decisions)"
    PRIORITY, SHARE, BODY = 35, 0.15, DecisionBody

    def find(self) -> None:
        due = set(self.sources.due_decisions)
        self.list_all([seq for seq in self.sources.open_decisions if seq not in due])


class FailedAttempts(Section):
    NAME, HEADING = "failed_attempts", "Failed attempts"
    LEFT_OUT, PRIORITY, SHARE = "{} failed attempt{s} (attempts)", 50, 0.05

    def find(self) -> None:
        self.list_all(reminders.failed_attempts(self.view))

    def line(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, AttemptBody)
        return event, self.sources.lines.failed_attempt(self.sources.reviewer.attempt(event, body))


class Memories(Section):
    NAME, HEADING, LEFT_OUT = "memories", "Memories", "{} memor{ies} (recall)"
    PRIORITY, SHARE, BODY = 40, 0.15, MemoryBody

    def find(self) -> None:
        sources, every = self.sources, self.sources.memories
        self.seqs = sources.newest(replace(every, without=[*every.without, *sources.pinned]))
        self.total = sources.count(MemoryBody.KIND, every) - len(sources.pinned)

    def takes(self, event: Event) -> bool:
        return isinstance(event.body, MemoryBody)


class Related(Section):
    """Matches that no other section takes."""

    NAME, HEADING, PRIORITY = "related", "Related to the query", 1000

    def takes(self, event: Event) -> bool:
        return True

    def line(self, seq: int) -> Line:
        event, body = self.view.load_live(seq, Scoped)
        return event, self.sources.lines.record(event, body, with_kind=True)

    def printed(self, lines: list[Line]) -> list[str]:
        turns = [line for line in lines if isinstance(line[0].body, TurnBody)]
        turns.sort(key=lambda line: self.when(line[0]), reverse=True)
        lines[:] = [line for line in lines if not isinstance(line[0].body, TurnBody)] + turns
        order = " (latest turn first)" if len(turns) > 1 else ""
        return [f"## {self.HEADING}{order}", *(text for _, text in lines)]


class OlderSummaries(Section):
    """Titles, in the room that is left: of active summaries, and of covered ones that have one."""

    NAME, HEADING, IS_CHRONOLOGICAL = "older_summaries", "Older summaries (titles)", True

    def lines(self) -> Iterator[Line]:
        for event, body, is_live in _summaries(self.sources):
            if is_live or body.title:
                yield event, self.sources.lines.title(event, body)


class ActiveSummaries(Section):
    NAME, HEADING, LEFT_OUT = "active_summaries", "Active summaries", "{} summar{ies} (recall)"
    PRIORITY, SHARE, IS_CHRONOLOGICAL, BODY = 60, 0.15, True, SummaryBody

    def find(self) -> None:
        self.total = self.view.count(self.sources.in_episode(SummaryBody.KIND))

    def takes(self, event: Event) -> bool:
        body = event.body
        return isinstance(body, SummaryBody) and self.sources.episode in (None, body.episode)

    def counts(self, event: Event) -> bool:
        return self.takes(event)

    def lines(self) -> Iterator[Line]:
        for event, body, is_live in _summaries(self.sources):
            if is_live:
                yield event, self.sources.lines.record(event, body)


def _summaries(sources: Sources) -> Iterator[tuple[Event, SummaryBody, bool]]:
    for seq in sources.newest(sources.in_episode(SummaryBody.KIND)):
        event, body, standing = sources.view.load(seq, SummaryBody, episode=sources.episode)
        yield event, body, standing.state == "live"


# In the order in which they are printed.
SECTIONS: tuple[type[Section], ...] = (
    DueReminders,
    Pinned,
    RecentTurns,
    CurrentValues,
    OpenTodos,
    DueDecisions,
    StandingDecisions,
    FailedAttempts,
    Memories,
    Related,
    OlderSummaries,
    ActiveSummaries,
)
