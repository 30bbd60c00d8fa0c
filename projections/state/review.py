"""Rules against stored facts: which decisions are due, and which attempts may be tried again."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, TypeVar

import msgspec
from msgspec.structs import astuple, replace

from ...ledger.event import Event
from ...ledger.kinds.base import Scope
from ...ledger.kinds.decisions import AttemptBody, DecisionBody, Rule
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ..tables import records
from ..tables.names import ScopeFilter
from ..tables.records import Moment
from .conflicts import contradicted_by, has_same_value, real_value
from .decisions import CLOSED, DecisionState, state_of
from .rules import Verdict, judge
from .view import View

Cause = Literal["rule", "review_date", "outcome"]
B = TypeVar("B", DecisionBody, AttemptBody)


class Judgement(msgspec.Struct, frozen=True, kw_only=True):
    """One rule's verdict. `fact` is None if there is none, or if the caller supplied the value."""

    rule: Rule | str
    verdict: Verdict
    why: str | None = None
    value: Any = None
    fact: Event | None = None
    # A stronger source's fact that this one contradicts, and by which the verdict would differ.
    disputed_by: Event | None = None
    alternative: str | None = None


class Breach(msgspec.Struct, frozen=True):
    """One reason why a decision is due. Only one with a `record` can be acknowledged."""

    cause: Cause
    record: Event | None
    acknowledged: bool
    judgement: Judgement | None = None


class Assessment(msgspec.Struct, frozen=True):
    state: DecisionState
    breaches: list[Breach]
    unknowns: list[Judgement]

    @property
    def open_breaches(self) -> list[Breach]:
        return [breach for breach in self.breaches if not breach.acknowledged]

    def labels(self, breaches: Iterable[Breach]) -> list[str]:
        """The alternatives to reconsider: those whose rules are true, or else all."""
        reopened = {one.judgement.alternative for one in breaches if one.judgement}
        labels = [one.label for one in self.state.body.alternatives]
        return [label for label in labels if label in reopened] or labels


class JudgedAttempt(msgspec.Struct, frozen=True):
    event: Event
    body: AttemptBody
    judgements: list[Judgement]

    @property
    def is_reusable(self) -> bool:
        return bool(self.judgements) and all(
            one.verdict == "true" and not one.disputed_by for one in self.judgements
        )


class Reviewer:
    """Judges rules at one moment. A record's rules see its own scope and the broader ones."""

    def __init__(
        self,
        snapshot: Snapshot,
        moment: Moment,
        supplied: Mapping[str, Any] | None = None,
        changed: Collection[str] = (),
    ) -> None:
        self._snapshot = snapshot
        self.moment = moment
        self._supplied = supplied or {}
        self._changed = changed
        self._views: dict[Scope, View] = {}
        self._facts: dict[tuple[Scope, str], tuple[Event, FactBody] | None] = {}
        self._stronger: dict[tuple[Scope, int], Event | None] = {}

    def fact(self, scope: Scope, key: str) -> tuple[Event, FactBody] | None:
        if (scope, key) not in self._facts:
            view = self.view(scope)
            seqs = records.find(self._snapshot.db, view.current(FactBody.KIND, key), limit=1)
            self._facts[scope, key] = view.load_live(seqs[0], FactBody, key=key) if seqs else None
        return self._facts[scope, key]

    def view(self, scope: Scope) -> View:
        if scope not in self._views:
            scopes = replace(ScopeFilter(*astuple(scope)), inherits=True)
            self._views[scope] = View(self._snapshot, scopes, self.moment)
        return self._views[scope]

    def judge(self, scope: Scope, rule: Rule | str, real: Rule | str) -> Judgement:
        """`rule` is shown and `real` is judged. They differ only under a mask."""
        if isinstance(rule, str) or isinstance(real, str):
            if rule in self._changed:
                return Judgement(rule=rule, verdict="true")
            why = "A rule in words is true only when you list it in `changed_facts`."
            return Judgement(rule=rule, verdict="unknown", why=why)
        if rule.key in self._supplied:
            if real.value != rule.value:
                why = "The rule's value is masked, and judging a supplied one would give it away."
                return Judgement(rule=rule, verdict="unknown", why=why)
            event, value = None, self._supplied[rule.key]
        elif found := self.fact(scope, rule.key):
            event, value = found[0], found[1].value
        else:
            return Judgement(rule=rule, verdict="unknown", why="No fact with this key holds.")
        verdict, doubt = judge(real, real_value(self._snapshot, event) if event else value)
        judgement = Judgement(rule=rule, verdict=verdict, why=doubt, value=value, fact=event)
        return self._weighed(scope, real, judgement)

    def _weighed(self, scope: Scope, rule: Rule, judgement: Judgement) -> Judgement:
        """A weaker source can call for a review, but cannot by itself rule one out."""
        if (fact := judgement.fact) is None or judgement.verdict == "unknown":
            return judgement
        if (scope, fact.seq) not in self._stronger:
            self._stronger[scope, fact.seq] = contradicted_by(self.view(scope), fact)
        stronger = self._stronger[scope, fact.seq]
        if stronger is None or not isinstance(stronger.body, FactBody):
            return judgement
        if judge(rule, real_value(self._snapshot, stronger))[0] == judgement.verdict:
            return judgement
        return replace(
            judgement,
            verdict="true" if judgement.verdict == "true" else "unknown",
            why=f"The fact contradicts {stronger.id}, from a stronger source.",
            disputed_by=stronger,
        )

    def assess(self, event: Event, body: DecisionBody) -> Assessment:
        state = state_of(self._snapshot, event, body, self.moment)
        assessment = Assessment(state, [], [])
        if state.status in CLOSED:
            return assessment
        unmasked = self._unmasked(event, body).alternatives
        for alternative, real in zip(body.alternatives, unmasked, strict=True):
            for rules in zip(alternative.reopen_when, real.reopen_when, strict=True):
                one = replace(self.judge(body.scope(), *rules), alternative=alternative.label)
                if one.verdict == "true":
                    is_seen = one.fact is not None and self._is_acknowledged(state, one.fact)
                    assessment.breaches.append(Breach("rule", one.fact, is_seen, one))
                elif one.verdict == "unknown":
                    assessment.unknowns.append(one)
        others: list[tuple[Cause, Event]] = []
        if state.is_overdue:
            others.append(("review_date", state.review_date_set_by))
        if state.outcome and state.outcome_body and state.outcome_body.result == "failed":
            others.append(("outcome", state.outcome))
        for cause, record in others:
            assessment.breaches.append(Breach(cause, record, record.seq in state.acknowledged))
        return assessment

    def attempt(self, event: Event, body: AttemptBody) -> JudgedAttempt:
        pairs = zip(body.reusable_when, self._unmasked(event, body).reusable_when, strict=True)
        return JudgedAttempt(event, body, [self.judge(body.scope(), *rules) for rules in pairs])

    def _unmasked(self, event: Event, body: B) -> B:
        real = self._snapshot.unmasked(event).body
        return real if isinstance(real, type(body)) else body

    def _is_acknowledged(self, state: DecisionState, fact: Event) -> bool:
        """Recording the same value again, while it still holds, is no new breach."""
        snapshot, known = self._snapshot, self.moment.known
        while state.acknowledged and fact.seq not in state.acknowledged:
            seq = records.previous_version(snapshot.db, fact.header, known)
            earlier = None if seq is None else snapshot.event(seq)
            if earlier is None or not self._continues(earlier, fact):
                return False
            fact = earlier
        return fact.seq in state.acknowledged

    def _continues(self, earlier: Event, later: Event) -> bool:
        start, end = later.header.start, earlier.header.valid_to
        retraction = records.first_retraction(self._snapshot.db, earlier.seq, self.moment.known)
        return (
            isinstance(earlier.body, FactBody)
            and isinstance(later.body, FactBody)
            and earlier.header.slot == later.header.slot
            and (earlier.header.start, earlier.seq) < (start, later.seq)
            and has_same_value(self._snapshot, earlier, later)
            and (end is None or end >= start)
            and (retraction is None or retraction[1] > start)
        )


def assess_all(view: View, reviewer: Reviewer | None = None) -> Iterator[Assessment]:
    """Every decision in the view, oldest first."""
    reviewer = reviewer or Reviewer(view.snapshot, view.moment)
    for seq in records.find(view.snapshot.db, view.holding(DecisionBody.KIND)):
        yield reviewer.assess(*view.load_live(seq, DecisionBody))
