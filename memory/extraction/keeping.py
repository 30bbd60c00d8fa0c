"""Writing an answer's claims. Each cites its turns, takes their scope and holds from their time."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from ...ledger.base import clock
from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.base.values import value_text
from ...ledger.event import Event
from ...ledger.kinds.records import FactBody, MemoryBody, RetractionBody, SummaryBody
from ...ledger.kinds.todos import OPEN, ReminderBody, TodoBody
from ...ledger.snapshot import Head
from ...ledger.transaction import Transaction
from ...projections.state.backlog import Backlog
from ...projections.state.graph import Graph
from ...projections.state.view import View
from ...projections.tables import links, records
from ...projections.tables.records import Selection
from ...text.blanks import filled
from ...text.folding import fold, squash
from ..core import writing
from ..core.operation import declaration_of
from ..records.memories import remember
from . import contract, requests
from .contract import Answer, Claim


class TodoTexts:
    """The squashed texts of open to-dos. A run keeps them, or each request would read them all."""

    def __init__(self) -> None:
        self._head: Head | None = None
        self._by_seq: dict[int, str] = {}

    def open_in(self, view: View) -> set[str]:
        from ...projections.state.todos import Todos

        snapshot, todos = view.snapshot, Todos(view)
        if not (self._head and snapshot.has_only_grown_since(self._head)):
            self._by_seq = {}
        self._head, known = snapshot.head, self._by_seq
        self._by_seq = {
            row.seq: known.get(row.seq) or squash(todos.load(row).body.text)
            for row in todos.rows(OPEN)
        }
        return set(self._by_seq.values())


class Keeper:
    """`turns` are those of one request, so they share a scope and an episode."""

    def __init__(
        self,
        transaction: Transaction,
        turns: Sequence[Event],
        model_name: str | None,
        todo_texts: TodoTexts | None = None,
    ) -> None:
        self._todo_texts = todo_texts or TodoTexts()
        self._transaction = transaction
        self._turns = {turn.id: turn for turn in turns}
        self._body = requests.body_of(turns[0])
        self._is_model = model_name is not None
        self._actor = f"extractor:{model_name or 'rules'}"[:200]
        self._size_before = transaction.size
        self.dropped = 0
        # The squashed texts of what stands, read at the first claim that needs them.
        self._pinned: set[str] | None = None
        self._open_todos: set[str] | None = None
        self._watched: set[tuple[str, str]] | None = None

    def keep(self, answer: Answer) -> None:
        self.dropped += answer.malformed
        cited = [(self._cited(claim), claim) for claim in answer.claims]
        self.dropped += sum(not turns for turns, _ in cited)
        # In the order of saying, so that the later of two values holds. A summary carries facts.
        for turns, claim in sorted(
            (one for one in cited if one[0]),
            key=lambda one: (isinstance(one[1], contract.SummaryClaim), one[0][-1].seq),
        ):
            try:
                with self._transaction.nested():
                    self._write(claim, turns)
            except (InvalidInput, NotFound, Conflict, UnicodeError):
                self.dropped += 1

    def written(self) -> list[Event]:
        last = self._transaction.size
        return [self._transaction.event(seq) for seq in range(self._size_before + 1, last + 1)]

    def counts(self) -> Counter[str]:
        return Counter(event.header.kind for event in self.written())

    def _cited(self, claim: Claim) -> list[Event]:
        return [turn for id, turn in self._turns.items() if id in claim.evidence]

    def _write(self, claim: Claim, turns: list[Event]) -> None:
        at = min(max(turn.header.start for turn in turns), self._transaction.now)
        fields: dict[str, Any] = {
            **writing.scope_of(self._body),
            "actor": self._actor,
            "evidence": [turn.id for turn in turns],
        }
        dated = fields | {"valid_from": clock.to_text(at)}
        match claim:
            case contract.FactClaim(key=key, value=value):
                value = writing.json_value("value", value)
                fact = FactBody(key=filled("key", key).strip(), value=value, **fields)
                self._fact(fact, turns, at)
            case contract.RetractionClaim():
                self._retraction(claim, turns, at)
            case contract.MemoryClaim():
                self._memory(claim, turns, dated)
            case contract.EntityClaim() | contract.RelationClaim():
                self._graph(claim, dated)
            case contract.TodoClaim() | contract.ReminderClaim():
                self._task(claim, turns, dated)
            case contract.SummaryClaim():
                self._summary(claim, turns, at)

    def _call(self, function: Callable[..., Any], **arguments: Any) -> None:
        """With the checks that any caller's arguments get."""
        function(self._transaction, **declaration_of(function).validate(arguments))

    def _view(self, at: int | None = None) -> View:
        return requests.view_in(self._transaction, self._body.scope(), at)

    def _held(self, key: str, at: int) -> tuple[Event, FactBody] | None:
        view = self._view(at)
        found = records.find(self._transaction.db, view.current(FactBody.KIND, key), limit=1)
        return view.load_live(found[0], FactBody, key=key) if found else None

    def _citing(self, turns: Sequence[Event]) -> list[Event]:
        forms = self._transaction.controls.erasures.with_originals(turn.seq for turn in turns)
        found = links.incoming(self._transaction.db, forms)
        seqs = sorted({seq for _, link_type, seq in found if link_type == "cites"})
        return [self._transaction.event(seq) for seq in seqs]

    def _fact(self, fact: FactBody, turns: list[Event], at: int) -> None:
        for event in self._citing(turns[-1:]):
            # The turn was read before, by the rules or the agent. A retraction of that stands.
            other = event.body
            if isinstance(other, FactBody) and event.seq <= self._size_before:
                is_same_key, is_same = other.key == fact.key, _same(other.value, fact.value)
                if (is_same_key and is_same) or (not self._is_model and (is_same_key or is_same)):
                    return
        if held := self._held(fact.key, at):
            event, body = held
            if _is_later(event, turns[-1]):
                return
            if _same(body.value, fact.value) and not self._has_unread_between(event, turns[-1]):
                return
        writing.append(self._transaction, fact, valid_from=at)

    def _has_unread_between(self, fact: Event, turn: Event) -> bool:
        """Such a turn may yet change the value, and then saying it again was news."""
        backlog = Backlog(
            self._is_model,
            Selection(
                scopes=[turn.header.scope or 0], without=[t.seq for t in self._turns.values()]
            ),
            after=max(fact.header.linked("cites"), default=fact.seq),
        )
        return backlog.count(self._transaction, before=turn.seq) > 0

    def _retraction(self, claim: contract.RetractionClaim, turns: list[Event], at: int) -> None:
        transaction = self._transaction
        if claim.id is not None:
            event, body = writing.surviving(transaction, claim.id, FactBody, MemoryBody)
        elif held := self._held(claim.key or "", at):
            event, body = held
        else:
            raise NotFound("No such fact held.")
        if body.scope() != self._body.scope() or event.header.start > at:
            raise Conflict("A turn ends only what was said before it, in its own scope.")
        is_ended = records.first_retraction(transaction.db, event.seq, transaction.size)
        if not (is_ended or _is_later(event, turns[-1])):
            retraction = RetractionBody(
                about=event.id,
                actor=self._actor,
                evidence=[turn.id for turn in turns],
                **writing.scope_of(body),
            )
            writing.append(transaction, retraction, valid_from=at)
            if isinstance(body, MemoryBody):
                self._pinned = None

    def _memory(
        self, claim: contract.MemoryClaim, turns: list[Event], fields: dict[str, Any]
    ) -> None:
        text = filled("text", claim.text).strip()
        # A web page that a tool fetched must not become a rule in every later prompt.
        pinned = any(requests.said(turn).is_by_person for turn in turns) and (
            claim.type == "instruction" if claim.pinned is None else claim.pinned
        )
        twins = [one.body.text for one in self._citing(turns) if isinstance(one.body, MemoryBody)]
        if pinned and self._pinned is None:
            known = requests.Known(self._transaction, self._body.scope())
            self._pinned = {squash(one.text) for one in known.memories}
        standing = self._pinned if pinned and self._pinned is not None else set()
        if squash(text) not in map(squash, twins) and squash(text) not in standing:
            self._call(remember, text=text, type=claim.type, pinned=pinned, **fields)
            standing.add(squash(text))

    def _graph(
        self, claim: contract.EntityClaim | contract.RelationClaim, fields: dict[str, Any]
    ) -> None:
        # Imported here, since the hook comes through this module and has to start quickly.
        from ..graph.entities import record_entity
        from ..graph.lookup import find_entity
        from ..graph.relations import link

        if isinstance(claim, contract.EntityClaim):
            described = {"type": claim.type, "observations": claim.observations}
            names = {claim.name: described}
        else:
            names = {claim.subject: {}, claim.object: {}}
        for name, described in names.items():
            # An entity that a later turn made cannot be added to from an earlier time.
            if (made := find_entity(Graph(self._view()), name)) is not None:
                start = max(made.header.start, clock.parse("valid_from", fields["valid_from"]))
                fields = fields | {"valid_from": clock.to_text(start)}
            self._call(record_entity, name=name, **described, **fields)
        if isinstance(claim, contract.RelationClaim):
            self._call(link, subject=claim.subject, type=claim.type, object=claim.object, **fields)

    def _task(
        self,
        claim: contract.TodoClaim | contract.ReminderClaim,
        turns: list[Event],
        fields: dict[str, Any],
    ) -> None:
        """A time that is missing or cannot be read leaves a to-do, so that nothing is lost."""
        from ..todos.recording import record_todo

        texts = {squash(claim.text), squash(f"{claim.text} {claim.due}")}
        if texts & _tasks_in(self._citing(turns)):
            return
        if isinstance(claim, contract.ReminderClaim) and self._reminder(claim, fields):
            return
        if self._open_todos is None:
            self._open_todos = self._todo_texts.open_in(self._view())
        if texts & self._open_todos:
            return
        if claim.due and isinstance(claim, contract.TodoClaim):
            with suppress(InvalidInput), self._transaction.nested():
                self._call(record_todo, text=claim.text, due=claim.due, **fields)
                self._open_todos.add(squash(claim.text))
                return
        text = f"{claim.text} ({claim.due})" if claim.due else claim.text
        self._call(record_todo, text=text, **fields)
        self._open_todos.add(squash(text))

    def _reminder(self, claim: contract.ReminderClaim, fields: dict[str, Any]) -> bool:
        """Whether it has a trigger that can be used."""
        from ..todos.reminders import record_reminder

        if claim.due:
            with suppress(InvalidInput), self._transaction.nested():
                self._call(record_reminder, text=claim.text, at=claim.due, **fields)
                return True
        if not claim.keywords:
            return False
        if self._watched is None:
            view = self._view()
            seqs = records.find(self._transaction.db, view.holding(ReminderBody.KIND))
            bodies = (view.load_live(seq, ReminderBody)[1] for seq in seqs)
            self._watched = {pair for one in bodies for pair in _watches(one.text, one.keywords)}
        if not (wanted := _watches(claim.text, claim.keywords)) <= self._watched:
            with suppress(InvalidInput), self._transaction.nested():
                self._call(record_reminder, text=claim.text, keywords=claim.keywords, **fields)
                self._watched |= wanted
        return wanted <= self._watched

    def _summary(self, claim: contract.SummaryClaim, covered: list[Event], at: int) -> None:
        """It carries every fact behind it, so that erasing one of them takes the summary too."""
        inherited = [seq for one in covered for seq in one.header.linked("carries")]
        behind = [*self._citing(covered), *map(self._transaction.event, inherited)]
        facts = [
            one.id
            for one in behind
            if isinstance(one.body, FactBody) and one.body.scope() == self._body.scope()
        ]
        summary = SummaryBody(
            text=filled("text", claim.text),
            title=claim.title,
            covers=[one.id for one in covered],
            evidence=[one.id for one in covered],
            carries=[*dict.fromkeys(facts)],
            actor=self._actor,
            **writing.scope_of(self._body),
        )
        writing.append(self._transaction, summary, valid_from=at)


def _tasks_in(events: Iterable[Event]) -> set[str]:
    bodies = (event.body for event in events)
    return {squash(body.text) for body in bodies if isinstance(body, TodoBody | ReminderBody)}


def _watches(text: str, keywords: Iterable[str]) -> set[tuple[str, str]]:
    return {(squash(text), fold(keyword)) for keyword in keywords}


def _same(one: object, other: object) -> bool:
    return fold(value_text(one)) == fold(value_text(other))


def _is_later(record: Event, turn: Event) -> bool:
    """Imported turns often share one time, and then only their order tells."""
    said_at = max(record.header.linked("cites"), default=record.seq)
    return record.header.start == turn.header.start and said_at > turn.seq
