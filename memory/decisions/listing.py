"""Finding decisions and attempts, and reading how a decision changed."""

from datetime import datetime
from typing import Annotated, Unpack

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped, SourceClass
from ...ledger.kinds.decisions import AttemptBody, AttemptResult, DecisionBody, Status
from ...ledger.snapshot import Snapshot
from ...projections.state.decisions import state_of
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import records
from ...recall.filters import Filters
from ...recall.ranking import rank
from ..core.arguments import AsOf, KnownAt, Limit, Name, Offset, Reading, doc, view_of
from ..core.operation import operation
from ..core.results import Page, Result, known_record, page
from .inputs import ChangedFacts, SuppliedFacts
from .results import Attempt, Decision, as_decision, attempt_at, decision_at
from .review import reviewer_for

Query = Annotated[str | None, doc("Some words, best match first. Default: all, newest first.")]


class DecisionChange(Result, frozen=True, kw_only=True):
    """One event of a decision, with the `status` and `confidence` that it left behind.

    An erased one has no actor and no text, and no longer moves the confidence.
    """

    id: str
    kind: str
    at: datetime
    actor: str | None
    source_class: SourceClass | None
    status: Status
    confidence: float
    delta: float
    text: str
    erased: bool
    token_id: str | None = None


@operation("read")
def decisions(
    snapshot: Snapshot,
    *,
    query: Query = None,
    status: Annotated[Status | None, doc("Only those with this status.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Page[Decision]:
    """List decisions, each with its status, confidence and outcome.

    Call it before you decide something, to see whether it was decided already.
    """
    view = view_of(snapshot, reading)
    seqs = _matching(view, DecisionBody.KIND, query)
    if status is None:
        events = [view.load_live(seq, DecisionBody)[0] for seq in seqs[offset : offset + limit]]
        return page([decision_at(snapshot, one, view.moment) for one in events], len(seqs), offset)
    states = (state_of(snapshot, *view.load_live(seq, DecisionBody), view.moment) for seq in seqs)
    found = [one for one in states if one.status == status or (status == "stale" and one.is_stale)]
    shown = [as_decision(snapshot, one) for one in found[offset : offset + limit]]
    return page(shown, len(found), offset)


@operation("read", workflow=True)
def attempts(
    snapshot: Snapshot,
    *,
    query: Query = None,
    result: Annotated[AttemptResult | None, doc("Only those with this result.")] = None,
    decision: Annotated[Name | None, doc("Only those made for the decision with this id.")] = None,
    facts: SuppliedFacts = None,
    changed_facts: ChangedFacts = (),
    limit: Limit = 20,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Page[Attempt]:
    """Find what was tried before, how it went, and whether it is `reusable` now.

    Call it before you try an approach, with that approach as the `query`, to learn whether it
    already failed and why.
    """
    view = view_of(snapshot, reading)
    seqs = _matching(view, AttemptBody.KIND, query)
    if decision is not None and snapshot.by_id(decision).header.kind != DecisionBody.KIND:
        raise InvalidInput(f"{decision} is not a decision. `decisions` lists them.")
    if result is not None or decision is not None:
        bodies = {seq: view.load_live(seq, AttemptBody)[1] for seq in seqs}
        seqs = [
            seq
            for seq, body in bodies.items()
            if result in (None, body.result) and decision in (None, body.decision)
        ]
    reviewer = reviewer_for(view, facts, changed_facts)
    events = [view.load_live(seq, AttemptBody)[0] for seq in seqs[offset : offset + limit]]
    return page([attempt_at(snapshot, event, reviewer) for event in events], len(seqs), offset)


@operation("read")
def decision_history(
    snapshot: Snapshot,
    *,
    id: Annotated[Name, doc("The id of the decision.")],
    as_of: AsOf = None,
    known_at: KnownAt = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Page[DecisionChange]:
    """List a decision's changes, oldest first: who made each, and how it moved the confidence.

    Call it to see how a decision came to its status and confidence.
    """
    moment = moment_of(snapshot, as_of, known_at)
    event = known_record(snapshot, id, moment)
    if event.header.kind != DecisionBody.KIND:
        raise InvalidInput(f"{id} is a {event.header.kind}, where a decision is needed.")
    if not isinstance(event.body, DecisionBody) or not moment.has_begun(event.header):
        return page([], 0, offset)
    changes, confidence = [], event.body.confidence
    for step in state_of(snapshot, event, event.body, moment).steps:
        body = step.event.body if isinstance(step.event.body, Scoped) else None
        changes.append(
            DecisionChange(
                id=step.event.id,
                kind=step.event.header.kind,
                at=clock.to_datetime(step.event.header.start),
                actor=body.actor if body else None,
                token_id=body.token_id if body else None,
                source_class=body.source_class if body else None,
                status=step.status,
                confidence=step.confidence,
                delta=round(step.confidence - confidence, 6),
                text=body.display_text() if body else "",
                erased=body is None,
            )
        )
        confidence = step.confidence
    return page(changes[offset : offset + limit], len(changes), offset)


def _matching(view: View, kind: str, query: str | None) -> list[int]:
    # Agents often fill an optional argument with empty text.
    if query is None or not query.strip():
        return records.find(view.snapshot.db, view.holding(kind), records.LATEST_FIRST)
    return [seq for seq, _ in rank(view, query, Filters(kinds=[kind], include_closed=True))]
