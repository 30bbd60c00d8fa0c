"""Changing a decision. Each change is an event of its own, with its own actor."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Unpack, cast, get_args

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import Conflict, InvalidInput
from ...ledger.kinds.decisions import (
    AcknowledgementBody,
    ChangeBody,
    DecisionBody,
    EvidenceBody,
    OutcomeBody,
    OutcomeResult,
    ReviewDateBody,
    Status,
    StatusBody,
)
from ...ledger.transaction import Transaction
from ...projections.state.decisions import CLOSED, DecisionState, state_of
from ...projections.state.review import Reviewer
from ...projections.state.standing import moment_of, standing_in
from ...projections.tables.records import Moment
from ..core import writing
from ..core.arguments import IdempotencyKey, Name, Text, doc
from ..core.operation import operation
from . import inputs
from .inputs import Attribution, HappenedAt, ReviewAfter
from .results import Decision, decision_at

TRANSITIONS: dict[Status, tuple[Status, ...]] = {
    "proposed": ("planned", "in_progress", "abandoned", "archived"),
    "planned": ("in_progress", "abandoned", "archived"),
    "in_progress": ("executed", "failed", "abandoned", "archived"),
    "executed": ("validated", "failed", "reconsidered", "archived"),
    "validated": ("reconsidered", "archived"),
    "stale": ("reconsidered", "archived"),
    "failed": ("reconsidered", "abandoned", "archived"),
    "reconsidered": ("planned", "in_progress", "abandoned", "archived"),
    "abandoned": ("archived",),
    "superseded": (),
    "archived": (),
}
_SETTABLE = "planned, in_progress, executed, validated, failed, reconsidered, abandoned or archived"

NewStatus = Annotated[Name | None, doc(f"Its new status: {_SETTABLE}.")]
NewOutcome = Annotated[OutcomeResult | None, doc("How it went. It replaces the last outcome.")]
NewEvidence = Annotated[
    Literal["supports", "contradicts"] | None,
    doc("Further evidence, described in `reason`, supports or contradicts it."),
]


class _Request(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    status: str | None
    superseded_by: str | None
    outcome: OutcomeResult | None
    lessons: Sequence[str]
    new_evidence: str | None
    evidence_key: str | None
    review_after: str | None
    acknowledge: bool
    breaches: Sequence[str]
    reason: str | None
    at: int | None
    attribution: Attribution


@operation("write", workflow=True)
def update_decision(
    transaction: Transaction,
    *,
    id: Annotated[Name, doc("The id of the decision.")],
    status: NewStatus = None,
    superseded_by: Annotated[Name | None, doc("The id of the decision that replaces it.")] = None,
    outcome: NewOutcome = None,
    lessons: Annotated[Sequence[Text], doc("What the outcome taught.")] = (),
    new_evidence: NewEvidence = None,
    evidence_key: Annotated[Name | None, doc("Evidence with one key counts once.")] = None,
    review_after: ReviewAfter = None,
    acknowledge: Annotated[bool, doc("It stands, despite what makes it due now.")] = False,
    breaches: Annotated[Sequence[Name], doc("Acknowledge only these ids from `review`.")] = (),
    reason: Annotated[Text | None, doc("Why.")] = None,
    at: HappenedAt = None,
    idempotency_key: IdempotencyKey = None,
    **attribution: Unpack[Attribution],
) -> Decision:
    """Change a decision: its status, outcome, evidence or review date, or supersede it.

    Call it as the work goes on, and to answer `review`: either `acknowledge` that the decision
    stands, or record a new one and give its id as `superseded_by`.
    """
    request = _Request(
        id=id,
        status=status,
        superseded_by=superseded_by,
        outcome=outcome,
        lessons=lessons,
        new_evidence=new_evidence,
        evidence_key=evidence_key,
        review_after=inputs.review_date(review_after),
        acknowledge=acknowledge or bool(breaches),
        breaches=breaches,
        reason=reason,
        at=None if at is None else inputs.past_time(transaction, at),
        attribution=attribution,
    )
    _check(request)
    _apply(transaction, request, idempotency_key)
    return decision_at(transaction, transaction.by_id(id), moment_of(transaction))


def _check(request: _Request) -> None:
    if request.lessons and request.outcome is None:
        raise InvalidInput("`lessons` belong to an outcome. Give `outcome` too.")
    if request.evidence_key is not None and request.new_evidence is None:
        raise InvalidInput("`evidence_key` names further evidence. Give `new_evidence` too.")
    if request.new_evidence is not None and request.reason is None:
        raise InvalidInput("`new_evidence` needs a `reason` that says what the evidence is.")
    changes = (request.status, request.superseded_by, request.outcome, request.new_evidence)
    if not (any(changes) or request.review_after or request.acknowledge):
        raise InvalidInput(
            "Say what to change: give `status`, `superseded_by`, `outcome`, `new_evidence`, "
            "`review_after` or `acknowledge`."
        )


def _apply(transaction: Transaction, request: _Request, idempotency_key: str | None) -> None:
    """A retry is planned from what the first call saw, and must come to the same events."""

    def origin(number: int) -> str | None:
        return writing.idempotency_origin(transaction, idempotency_key, f"/{number}" * (number > 0))

    def written(number: int) -> Any:
        return (place := origin(number)) and writing.find_origin(transaction, place)

    moment, size_before = moment_of(transaction), transaction.size
    if first := written(0):
        if first.header.linked("about") != [transaction.by_id(request.id).seq]:
            raise writing.reused_key(first)
        if transaction.controls.erased.keys() & {first.seq, *first.header.linked("superseded_by")}:
            return
        moment = Moment(first.header.recorded_at, first.seq - 1, knows_all=False)
    changes = _plan(transaction, request, moment)
    at = clock.to_optional_datetime(request.at)
    for number, change in enumerate(changes):
        writing.write(transaction, change, valid_from=at, origin=origin(number))
    if first and (transaction.size > size_before or written(len(changes))):
        raise writing.reused_key(first)


def _plan(transaction: Transaction, request: _Request, moment: Moment) -> list[ChangeBody]:
    """The events to append. What is already so needs none."""
    state = _standing_decision(transaction, request.id, moment)
    if request.at is not None and request.at < state.event.header.start:
        made = clock.to_text(state.event.header.start)
        raise InvalidInput(f"`at` is before the decision was made, which was at {made}.")
    shared: dict[str, Any] = {"about": request.id, "reason": request.reason}
    shared |= writing.scope_of(state.body) | request.attribution
    changes: list[ChangeBody] = []
    if request.acknowledge and (seen := _breaches(transaction, request, state)):
        changes.append(AcknowledgementBody(breaches=seen, **shared))
    if status := _new_status(transaction, request, state):
        changes.append(StatusBody(status=status, superseded_by=request.superseded_by, **shared))
    if request.outcome is not None:
        changes.append(OutcomeBody(result=request.outcome, lessons=[*request.lessons], **shared))
    if request.new_evidence is not None and _is_new_evidence(request, state):
        supports = request.new_evidence == "supports"
        changes.append(EvidenceBody(supports=supports, key=request.evidence_key, **shared))
    if (date := request.review_after) and clock.parse("review_after", date) != state.review_after:
        changes.append(ReviewDateBody(review_after=date, **shared))
    return changes


def _standing_decision(transaction: Transaction, record_id: str, moment: Moment) -> DecisionState:
    event, body = writing.surviving(transaction, record_id, DecisionBody)
    if standing_in(transaction.db, event.header, moment).state == "retracted":
        raise Conflict(f"{record_id} was retracted. Record a new decision instead.")
    return state_of(transaction, event, body, moment)


def _new_status(transaction: Transaction, request: _Request, state: DecisionState) -> Status | None:
    word = None if request.status is None else inputs.as_word(request.status)
    if request.superseded_by is not None:
        if word not in (None, "superseded"):
            raise InvalidInput("Give either `status` or `superseded_by`, not both.")
        if state.superseded_by == transaction.by_id(request.superseded_by).seq:
            return None
        _check_replacement(
            state, _standing_decision(transaction, request.superseded_by, state.moment)
        )
        word = "superseded"
    elif word is None or word == state.status:
        return None
    else:
        _check_transition(state, word)
    last = state.status_change
    if last is not None and request.at is not None and request.at < last.header.start:
        changed = clock.to_text(last.header.start)
        raise InvalidInput(f"`at` is before the last change of status, which was at {changed}.")
    return cast(Status, word)


def _check_transition(state: DecisionState, word: str) -> None:
    if word == "superseded":
        raise InvalidInput("To supersede a decision, give its replacement as `superseded_by`.")
    if word == "stale":
        raise InvalidInput("A decision becomes stale by itself. Give it a `review_after` date.")
    if word not in get_args(Status):
        raise InvalidInput(f"{word[:60]!r} is not a status. Use {_SETTABLE}.")
    allowed = [*TRANSITIONS[state.status], *(TRANSITIONS["stale"] if state.is_stale else ())]
    if word not in allowed:
        advice = f"It can become: {', '.join(dict.fromkeys(allowed))}."
        raise Conflict(
            f"{state.event.id} is {state.status}, and cannot become {word}. "
            + (advice if allowed else "Record a new decision instead.")
        )


def _check_replacement(old: DecisionState, new: DecisionState) -> None:
    if new.event.seq == old.event.seq:
        raise InvalidInput("A decision cannot supersede itself. Record the new decision first.")
    if new.body.project != old.body.project:
        raise InvalidInput(f"{new.event.id} is in another project. Use a decision from this one.")
    if old.status in ("superseded", "archived"):
        raise Conflict(f"{old.event.id} is already {old.status}, and that is final.")
    if new.status in CLOSED or new.is_stale:
        status = new.status if new.status in CLOSED else "stale"
        raise Conflict(f"{new.event.id} is {status}. Use a decision that still stands.")


def _is_new_evidence(request: _Request, state: DecisionState) -> bool:
    earlier = state.evidence.get(request.evidence_key or request.reason)
    if earlier is not None and earlier.supports != (request.new_evidence == "supports"):
        raise Conflict(
            "This evidence was already counted, in the other direction. "
            "Give a new finding an `evidence_key` of its own."
        )
    return earlier is None


def _breaches(transaction: Transaction, request: _Request, state: DecisionState) -> list[str]:
    """The ids to acknowledge."""
    assessment = Reviewer(transaction, state.moment).assess(state.event, state.body)
    found = {one.record.id: one.acknowledged for one in assessment.breaches if one.record}
    if not found:
        raise Conflict(
            f"No stored record makes {request.id} due, so there is nothing to acknowledge. "
            "See `review`."
        )
    for record_id in request.breaches:
        if record_id not in found:
            raise Conflict(
                f"{record_id[:60]} is not what makes {request.id} due now. Run `review` again."
            )
    return [one for one in dict.fromkeys(request.breaches or found) if not found[one]]
