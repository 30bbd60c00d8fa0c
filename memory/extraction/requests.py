"""Putting turns, and what is known in their scope, into a request."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import misplaced
from ...ledger.base.values import value_text
from ...ledger.event import Event
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.records import FactBody, MemoryBody, SummaryBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import records
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Selection
from ...text.folding import words
from . import contract
from .contract import KnownFact, KnownMemory, Request, Said

# About 2,000 tokens, so that a request fits the context that local servers start with.
MOST_CHARS = 8_000
_MOST_LOOKED_AT = {FactBody.KIND: 2_000, MemoryBody.KIND: 500}
_MOST_FACTS = 100
_MOST_MEMORIES = 30
_KNOWN_CHARS = 200
_EARLIER_CHARS = 1_000
_EARLIER_TURNS = 2


def body_of(event: Event) -> Scoped:
    if not isinstance(event.body, TurnBody | SummaryBody):
        raise misplaced(event.id)
    return event.body


def said(event: Event) -> Said:
    body = body_of(event)
    return Said(
        id=event.id,
        role=getattr(body, "role", body.KIND),
        author=getattr(body, "author", None),
        text=body.display_text(),
        at=clock.to_text(event.header.start),
    )


def view_in(snapshot: Snapshot, scope: Scope, at: int | None = None) -> View:
    moment = moment_of(snapshot)
    seen = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True)
    return View(snapshot, seen, moment if at is None else replace(moment, at=at))


def holding_erased_values(snapshot: Snapshot) -> set[int]:
    """Records that an erasure left, though they mention what it erased. It must not come back."""
    return set(snapshot.controls.erasures.mentioned)


class Known:
    """The newest facts and pinned memories that a scope sees, read only if they are asked for."""

    def __init__(self, snapshot: Snapshot, scope: Scope) -> None:
        self._view = view_in(snapshot, scope)

    @cached_property
    def facts(self) -> list[KnownFact]:
        found = [self._view.load_live(seq, FactBody)[1] for seq in self._newest(FactBody.KIND)]
        return [KnownFact(body.key, body.value) for body in found]

    @cached_property
    def memories(self) -> list[KnownMemory]:
        found = [self._view.load_live(seq, MemoryBody) for seq in self._newest(MemoryBody.KIND)]
        return [KnownMemory(event.id, body.text) for event, body in found if body.pinned]

    def _newest(self, kind: str) -> list[int]:
        snapshot, current = self._view.snapshot, self._view.current(kind)
        private = holding_erased_values(snapshot)
        found = records.find(snapshot.db, current, records.NEWEST_FIRST, _MOST_LOOKED_AT[kind])
        return [seq for seq in found if seq not in private]


def for_extraction(snapshot: Snapshot, turns: Sequence[Event]) -> list[Request]:
    """One request, or one for each piece of a turn that is too long for one."""
    known, earlier = Known(snapshot, body_of(turns[0]).scope()), _earlier(snapshot, turns[0])
    requests = []
    for part in _parts([said(turn) for turn in turns]):
        spoken = {word for one in part for word in words(one.text)}
        facts = sorted(
            map(_shortened, known.facts),
            key=lambda one: -len(spoken.intersection(words(f"{one.key} {one.value}"))),
        )
        memories = [
            replace(one, text=one.text[:_KNOWN_CHARS]) for one in known.memories[:_MOST_MEMORIES]
        ]
        requests.append(
            Request(
                instructions=contract.INSTRUCTIONS,
                schema=contract.SCHEMA,
                turns=part,
                facts=facts[:_MOST_FACTS],
                memories=memories,
                earlier=earlier,
            )
        )
    return requests


def for_summary(events: Sequence[Event]) -> list[Said]:
    """Long ones lose their middle, so that all fit one request."""
    turns = [said(event) for event in events]
    most = MOST_CHARS
    while sum(min(len(turn.text), most) for turn in turns) > MOST_CHARS:
        most = most * 9 // 10
    return [
        replace(turn, text=f"{turn.text[: most // 2]} […] {turn.text[-most // 2 :]}")
        if len(turn.text) > most
        else turn
        for turn in turns
    ]


def _parts(turns: list[Said]) -> Iterator[list[Said]]:
    if len(turns) > 1:
        yield turns
        return
    rest = turns[0].text
    while rest:
        end = len(rest)
        if end > MOST_CHARS:
            breaks = (rest.rfind(one, MOST_CHARS // 2, MOST_CHARS) + 1 for one in ("\n", ". ", " "))
            end = next(filter(None, breaks), MOST_CHARS)
        yield [replace(turns[0], text=rest[:end])]
        rest = rest[end:]


def _shortened(fact: KnownFact) -> KnownFact:
    text = value_text(fact.value)
    return fact if len(text) <= _KNOWN_CHARS else KnownFact(fact.key, f"{text[:_KNOWN_CHARS]}…")


def _earlier(snapshot: Snapshot, turn: Event) -> list[Said]:
    """What "yes, do that" answers."""
    header = turn.header
    if header.scope is None or header.episode is None:
        return []
    conversation = Selection(
        scopes=[header.scope],
        episodes=[header.episode],
        kinds=[TurnBody.KIND],
        holding_at=replace(moment_of(snapshot), known=turn.seq - 1, knows_all=False),
    )
    before = records.find(snapshot.db, conversation, records.NEWEST_FIRST, _EARLIER_TURNS)
    usable = set(before) - holding_erased_values(snapshot)
    found = [said(snapshot.event(seq)) for seq in sorted(usable)]
    return [replace(one, text=one.text[-_EARLIER_CHARS:]) for one in found]
