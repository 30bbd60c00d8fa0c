"""Decisions, attempts and reviews as callers see them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ...ledger.base import clock
from ...ledger.base.values import value_text
from ...ledger.event import Event
from ...ledger.kinds.decisions import (
    Alternative,
    AttemptBody,
    AttemptResult,
    DecisionBody,
    OutcomeBody,
    OutcomeResult,
    Rule,
    Status,
    rule_text,
)
from ...ledger.snapshot import Snapshot
from ...projections.state import review
from ...projections.state.decisions import DecisionState, linking, state_of
from ...projections.state.rules import Verdict
from ...projections.state.standing import standing_of
from ...projections.tables.records import Moment
from ..core.results import Record, Result, as_record, shows

_LONGEST_QUOTED_VALUE = 80


@shows(OutcomeBody)
class Outcome(Record, frozen=True, kw_only=True):
    """How the decision that it is `about` went."""

    about: str = ""
    result: OutcomeResult | None = None
    reason: str | None = None
    lessons: Sequence[str] = ()
    metadata: dict[str, Any] = {}


class Decision(Record, frozen=True, kw_only=True):
    """A decision as it stands. `confidence` has been moved by its outcome and further evidence.

    It is `stale` while its review date has passed and nobody has acknowledged that.
    `record_decision` fills in `same_title`: other open decisions, which it may need to supersede.
    """

    title: str = ""
    chosen: str = ""
    goal: str = ""
    assumptions: Sequence[str] = ()
    alternatives: Sequence[Alternative] = ()
    metadata: dict[str, Any] = {}
    status: Status | None = None
    stale: bool = False
    review_after: datetime | None = None
    initial_confidence: float | None = None
    supporting_evidence: int = 0
    contradicting_evidence: int = 0
    outcome: Outcome | None = None
    superseded_by: str | None = None
    supersedes: Sequence[str] = ()
    same_title: Sequence[str] = ()


class Condition(Result, frozen=True, kw_only=True):
    """A rule and its verdict. `fact_id` is null if no fact holds, or if you supplied the value."""

    rule: Rule | str
    verdict: Verdict
    why: str | None
    fact_id: str | None
    value: Any


@shows(AttemptBody)
class AttemptRecord(Record, frozen=True, kw_only=True):
    """Something that was tried."""

    approach: str = ""
    result: AttemptResult | None = None
    observed: str = ""
    environment: str = ""
    lesson: str = ""
    reusable_when: Sequence[Rule | str] = ()
    decision: str | None = None
    metadata: dict[str, Any] = {}


class Attempt(AttemptRecord, frozen=True, kw_only=True):
    """An attempt with its rules judged. It is `reusable` when it has some and all are true."""

    reusable: bool = False
    conditions: Sequence[Condition] = ()


class Breach(Result, frozen=True, kw_only=True):
    """One reason why a decision is due.

    `id` is the record behind it: the fact, the failed outcome, or what set the review date. It is
    null when the reason came from the caller. `disputed_by` is a fact from a stronger source that
    says otherwise.
    """

    id: str | None
    cause: review.Cause
    text: str
    acknowledged: bool
    alternative: str | None = None
    rule: Rule | str | None = None
    value: Any = None
    disputed_by: str | None = None


class DueDecision(Result, frozen=True, kw_only=True):
    """`alternatives` are the labels to reconsider: those whose rules are true, or else all."""

    decision_id: str
    title: str
    chosen: str
    alternatives: list[str]
    reason: str
    status: Status
    project: str
    breaches: list[Breach]


def decision_at(snapshot: Snapshot, event: Event, moment: Moment) -> Decision:
    if not isinstance(event.body, DecisionBody):
        return as_record(Decision, event, standing_of(snapshot, event.header, moment))
    return as_decision(snapshot, state_of(snapshot, event, event.body, moment))


def as_decision(snapshot: Snapshot, state: DecisionState) -> Decision:
    event, moment, outcome = state.event, state.moment, state.outcome
    supporting = sum(one.supports for one in state.evidence.values())
    replaced = [
        seq
        for change in linking(snapshot, event.seq, "superseded_by", moment)
        for seq in change.header.linked("about")
    ]
    return as_record(
        Decision,
        event,
        standing_of(snapshot, event.header, moment),
        status=state.status,
        stale=state.is_stale,
        review_after=clock.to_optional_datetime(state.review_after),
        confidence=state.confidence,
        initial_confidence=state.body.confidence,
        supporting_evidence=supporting,
        contradicting_evidence=len(state.evidence) - supporting,
        outcome=as_record(Outcome, outcome, standing_of(snapshot, outcome.header, moment))
        if outcome
        else None,
        superseded_by=snapshot.header(state.superseded_by).id if state.superseded_by else None,
        supersedes=[snapshot.header(seq).id for seq in replaced],
    )


def attempt_at(snapshot: Snapshot, event: Event, reviewer: review.Reviewer) -> Attempt:
    standing = standing_of(snapshot, event.header, reviewer.moment)
    if not isinstance(event.body, AttemptBody):
        return as_record(Attempt, event, standing)
    judged = reviewer.attempt(event, event.body)
    conditions = [Condition(**condition_fields(one)) for one in judged.judgements]
    return as_record(Attempt, event, standing, reusable=judged.is_reusable, conditions=conditions)


def condition_fields(judgement: review.Judgement) -> dict[str, Any]:
    return {
        "rule": judgement.rule,
        "verdict": judgement.verdict,
        "why": judgement.why,
        "fact_id": judgement.fact.id if judgement.fact else None,
        "value": judgement.value,
    }


def as_due(assessment: review.Assessment, breaches: Sequence[review.Breach]) -> DueDecision:
    state = assessment.state
    shown = [_as_breach(state, breach) for breach in breaches]
    return DueDecision(
        decision_id=state.event.id,
        title=state.body.title,
        chosen=state.body.chosen,
        alternatives=assessment.labels(breaches),
        reason="; ".join(dict.fromkeys(breach.text for breach in shown)),
        status=state.status,
        project=state.body.project,
        breaches=shown,
    )


def _as_breach(state: DecisionState, breach: review.Breach) -> Breach:
    judgement = breach.judgement
    return Breach(
        id=breach.record.id if breach.record else None,
        cause=breach.cause,
        text=_breach_text(state, breach),
        acknowledged=breach.acknowledged,
        alternative=judgement.alternative if judgement else None,
        rule=judgement.rule if judgement else None,
        value=judgement.value if judgement else None,
        disputed_by=judgement.disputed_by.id if judgement and judgement.disputed_by else None,
    )


def _breach_text(state: DecisionState, breach: review.Breach) -> str:
    if (judgement := breach.judgement) is None:
        if breach.cause == "outcome":
            return "its outcome was a failure"
        return f"its review date, {clock.to_text(state.review_after or 0)}, has passed"
    rule, value = judgement.rule, value_text(judgement.value)
    text = rule_text(rule)
    if isinstance(rule, Rule) and rule.operator != "equals" and len(value) <= _LONGEST_QUOTED_VALUE:
        text += f" (it is {value})"
    if judgement.disputed_by:
        text += f", though {judgement.disputed_by.id}, from a stronger source, says otherwise"
    return text
