"""Recording what was chosen and what was tried."""

from collections.abc import Sequence
from typing import Annotated, Literal, Unpack

from msgspec.structs import replace

from ...ledger.kinds.decisions import AttemptBody, AttemptResult, DecisionBody
from ...ledger.transaction import Transaction
from ...projections.state import lookalikes
from ...projections.state.review import Reviewer
from ...projections.state.standing import moment_of
from ...text.blanks import filled
from ..core import writing
from ..core.arguments import IdempotencyKey, InEpisode, Name, Recording, Share, Text, doc
from ..core.operation import operation
from . import inputs
from .inputs import AlternativeInput, Deciding, HappenedAt, Metadata, ReviewAfter, RuleInput
from .results import Attempt, Decision, attempt_at, decision_at
from .updating import update_decision

# The statuses that a new decision passes through on its way to each.
_STEPS = {
    "proposed": (),
    "planned": ("planned",),
    "in_progress": ("in_progress",),
    "executed": ("in_progress", "executed"),
}


@operation("write", workflow=True)
def record_decision(
    transaction: Transaction,
    *,
    title: Annotated[Name, doc("What was being decided.")],
    chosen: Annotated[Text, doc("The option that was chosen.")],
    alternatives: Annotated[
        Sequence[AlternativeInput | Name],
        doc("What was rejected: {label, reason_rejected, reopen_when: [{key, operator, value}]}."),
    ] = (),
    goal: Annotated[str, doc("What the choice is meant to achieve.")] = "",
    assumptions: Annotated[Sequence[Text], doc("What it takes for granted.")] = (),
    confidence: Annotated[Share, doc("From 0 to 1. Outcomes and evidence move it.")] = 0.5,
    status: Annotated[
        Literal["proposed", "planned", "in_progress", "executed"],
        doc("How far it has got: executed if it is already carried out."),
    ] = "proposed",
    review_after: ReviewAfter = None,
    at: HappenedAt = None,
    metadata: Metadata = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **deciding: Unpack[Deciding],
) -> Decision:
    """Record a choice, the alternatives that were rejected, and the facts that would reopen each.

    Call it when you choose between options. Give each alternative `reopen_when` rules on fact keys,
    and cite the facts that you relied on in `evidence`.
    """
    inputs.past_time(transaction, at)
    body = DecisionBody(
        title=filled("title", title),
        chosen=filled("chosen", chosen),
        alternatives=inputs.parse_alternatives(alternatives),
        goal=goal,
        assumptions=[*assumptions],
        confidence=confidence,
        review_after=inputs.review_date(review_after),
        metadata=writing.json_value("metadata", metadata or {}),
        episode=episode,
        **deciding,
    )
    origin = writing.idempotency_origin(transaction, idempotency_key)
    is_retry = origin is not None and writing.find_origin(transaction, origin) is not None
    event = writing.write(transaction, body, valid_from=at, origin=origin)
    for step in () if is_retry else _STEPS[status]:
        update_decision(
            transaction,
            id=event.id,
            status=step,
            at=at,
            actor=body.actor,
            source_class=body.source_class,
        )
    # Reading it back flushes the batch, which is how later facts in it find these rules.
    moment = moment_of(transaction)
    decision = decision_at(transaction, event, moment)
    if transaction.is_batch or event.body is None:
        return decision
    view = Reviewer(transaction, moment).view(body.scope())
    same = [one.id for one in lookalikes.with_same_title(view, event, body.title)]
    return replace(decision, same_title=same) if same else decision


@operation("write", workflow=True)
def record_attempt(
    transaction: Transaction,
    *,
    approach: Annotated[Text, doc("What was tried.")],
    result: Annotated[AttemptResult, doc("failed, succeeded or inconclusive.")],
    observed: Annotated[str, doc("What happened, such as the error message.")] = "",
    environment: Annotated[str, doc("Where it was tried: versions, platform, settings.")] = "",
    lesson: Annotated[str, doc("Why it went that way, and what to do next time.")] = "",
    reusable_when: Annotated[
        Sequence[RuleInput | Text],
        doc("It is worth trying again when all of these hold: {key, operator, value}."),
    ] = (),
    decision: Annotated[Name | None, doc("The id of the decision that it was for.")] = None,
    at: HappenedAt = None,
    metadata: Metadata = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Attempt:
    """Record something that was tried and how it went, so that nobody repeats a failure.

    Call it after an approach fails or succeeds. `attempts` finds it again.
    """
    inputs.past_time(transaction, at)
    body = AttemptBody(
        approach=filled("approach", approach),
        result=result,
        observed=observed,
        environment=environment,
        lesson=lesson,
        reusable_when=inputs.parse_rules("reusable_when", reusable_when),
        decision=decision,
        metadata=writing.json_value("metadata", metadata or {}),
        episode=episode,
        **recording,
    )
    origin = writing.idempotency_origin(transaction, idempotency_key)
    is_retry = origin is not None and writing.find_origin(transaction, origin) is not None
    if decision is not None and not is_retry:
        writing.surviving(transaction, decision, DecisionBody)
    event = writing.write(transaction, body, valid_from=at, origin=origin)
    return attempt_at(transaction, event, Reviewer(transaction, moment_of(transaction)))
