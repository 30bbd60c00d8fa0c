"""Where a decision stands at a moment, derived from the events about it."""

from collections.abc import Sequence
from typing import cast, get_args

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import misplaced
from ...ledger.event import Event, Header
from ...ledger.kinds.base import SourceClass
from ...ledger.kinds.decisions import (
    STATUS_LINK,
    AcknowledgementBody,
    DecisionBody,
    EvidenceBody,
    OutcomeBody,
    OutcomeResult,
    ReviewDateBody,
    Status,
    StatusBody,
)
from ...ledger.snapshot import Snapshot
from ..tables import links
from ..tables.projection import json_list
from ..tables.records import Moment

IN_FORCE = ("proposed", "planned", "in_progress", "executed", "validated", "reconsidered")
CLOSED = ("abandoned", "superseded", "archived")

_STEP = 0.2
_WEIGHTS: dict[SourceClass, float] = {
    "agent_claimed": 0.5,
    "tool_observed": 0.7,
    "human_confirmed": 0.85,
    "production_verified": 1.0,
}
_DIRECTIONS: dict[OutcomeResult, float] = {
    "successful": 1,
    "mixed": -0.5,
    "failed": -1,
    "unknown": 0,
}
_CHANGES = {
    body.KIND
    for body in (StatusBody, OutcomeBody, EvidenceBody, ReviewDateBody, AcknowledgementBody)
}


class Step(msgspec.Struct, frozen=True):
    """One event of a decision's life, and where it left the decision."""

    event: Event
    status: Status
    confidence: float


class DecisionState(msgspec.Struct):
    event: Event
    body: DecisionBody
    moment: Moment
    review_after: int | None
    # The decision itself, or the change that moved the date.
    review_date_set_by: Event
    status: Status = "proposed"
    status_change: Event | None = None
    outcome: Event | None = None
    evidence: dict[str | None, EvidenceBody] = {}
    # The seqs of the records that made it due and were acknowledged.
    acknowledged: set[int] = set()
    steps: list[Step] = []

    @property
    def confidence(self) -> float:
        """Clamped once, after summing, so that the order of the evidence does not matter."""
        terms = [(one.source_class, 1.0 if one.supports else -1) for one in self.evidence.values()]
        if outcome := self.outcome_body:
            terms.append((outcome.source_class, _DIRECTIONS[outcome.result]))
        moved = sum(round(_STEP * _WEIGHTS[source] * direction, 6) for source, direction in terms)
        return round(min(1.0, max(0.0, self.body.confidence + moved)), 6)

    @property
    def outcome_body(self) -> OutcomeBody | None:
        body = self.outcome.body if self.outcome else None
        return body if isinstance(body, OutcomeBody) else None

    @property
    def is_overdue(self) -> bool:
        return self.review_after is not None and self.review_after <= self.moment.at

    @property
    def is_stale(self) -> bool:
        is_unanswered = self.is_overdue and self.review_date_set_by.seq not in self.acknowledged
        return self.status == "stale" or (self.status in IN_FORCE and is_unanswered)

    @property
    def superseded_by(self) -> int | None:
        change = self.status_change
        return next(iter(change.header.linked("superseded_by")), None) if change else None

    def take(self, change: Event) -> None:
        header, body = change.header, change.body
        if header.kind == StatusBody.KIND:
            self.status, self.status_change = _status_in(header), change
        elif header.kind == OutcomeBody.KIND:
            # An erased outcome still replaces the one before it.
            self.outcome = change
        elif isinstance(body, EvidenceBody):
            self.evidence.setdefault(body.key or body.reason, body)
        elif isinstance(body, ReviewDateBody):
            self.review_after = clock.parse("review_after", body.review_after)
            self.review_date_set_by = change
        elif isinstance(body, AcknowledgementBody):
            self.acknowledged.update(header.linked("carries"))
        self.steps.append(Step(change, self.status, self.confidence))


def state_of(snapshot: Snapshot, event: Event, body: DecisionBody, moment: Moment) -> DecisionState:
    review_after = clock.parse_optional("review_after", body.review_after)
    state = DecisionState(event, body, moment, review_after, event)
    state.steps.append(Step(event, state.status, state.confidence))
    for change in linking(snapshot, event.seq, "about", moment):
        if change.header.kind in _CHANGES:
            state.take(change)
    return state


def unproved_statuses(snapshot: Snapshot, seqs: Sequence[int], moment: Moment) -> dict[int, str]:
    """The status of each decision that has had a change of status, with no event read.

    Like any look-up in a projection, this only chooses which records to read.
    """
    query = f"""SELECT l.target, substr(l.type, {len(STATUS_LINK) + 1}),
            coalesce(e.valid_from, iif(json_valid(e.links), e.links ->> '$.clock[#-1]', NULL),
                e.recorded_at) AS start
        FROM links AS l CROSS JOIN events AS e USING (seq)
        WHERE l.target IN (SELECT value FROM json_each(:seqs)) AND l.type GLOB '{STATUS_LINK}*'
        AND l.seq <= :known AND {moment.passed_sql("start")} ORDER BY start, l.seq"""
    rows = snapshot.db.execute(query, moment.bindings() | {"seqs": json_list(seqs)})
    return {seq: status for seq, status, _ in rows}


def linking(snapshot: Snapshot, target: int, link_type: str, moment: Moment) -> list[Event]:
    """The events, erased ones too, with such a link by the moment, in the order they happened."""
    seqs = [seq for seq in links.sources(snapshot.db, target, link_type) if seq <= moment.known]
    events = [snapshot.event(seq) for seq in seqs]
    for event in events:
        if target not in event.header.linked(link_type):
            raise misplaced(event.id)
    begun = [event for event in events if moment.has_passed(event.header.start)]
    return sorted(begun, key=lambda event: (event.header.start, event.seq))


def _status_in(header: Header) -> Status:
    for link_type in header.all_links():
        if (status := link_type.removeprefix(STATUS_LINK)) in get_args(Status):
            return cast(Status, status)
    raise misplaced(header.id)
