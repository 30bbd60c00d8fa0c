"""Decisions, attempts and reviews."""

import msgspec

from ...ledger.kinds.decisions import rule_text
from ...memory.core.results import Page
from ...memory.decisions.results import Attempt, Decision, DueDecision
from ...memory.decisions.review import Review
from ..output.layout import cell, paging, table
from .registry import view


@view(Page[Decision])
def _decision_page(page: Page[Decision]) -> str:
    """Decisions, one a row. `explain` has the rest."""
    rows = [
        {
            "id": one.id,
            "title": one.title,
            "chosen": one.chosen,
            "rejected": [alternative.label for alternative in one.alternatives],
            "status": f"{one.status} (stale)"
            if one.stale and one.status != "stale"
            else one.status,
            "confidence": one.confidence,
            "outcome": one.outcome and (one.outcome.result or one.outcome.state),
        }
        for one in page.items
    ]
    return "\n".join([*table(rows), *paging(msgspec.structs.asdict(page))])


@view(Page[Attempt])
def _attempt_page(page: Page[Attempt]) -> str:
    """Attempts, one a row, with the verdict of each rule."""
    rows = [
        {
            "id": one.id,
            "approach": one.approach,
            "result": one.result,
            "environment": one.environment,
            "observed": one.observed,
            "lesson": one.lesson,
            "reusable": one.reusable if one.conditions else None,
            "when": [f"{rule_text(part.rule)} ({part.verdict})" for part in one.conditions],
        }
        for one in page.items
    ]
    return "\n".join([*table(rows), *paging(msgspec.structs.asdict(page))])


@view(Review)
def _review(review: Review) -> str:
    """The decisions that are due, and then the rules that could not be judged."""
    answered = f", {review.acknowledged} acknowledged" if review.acknowledged else ""
    lines = [f"Decisions due: {review.total} of {review.examined}{answered}."]
    for item in review.items:
        lines += ["", *_due(item)]
    if review.unknowns:
        rows = [
            {
                "decision": one.decision_id,
                "alternative": one.alternative,
                "rule": rule_text(one.rule),
                "why": one.why,
            }
            for one in review.unknowns
        ]
        lines += ["", f"Rules that cannot be judged: {review.unknowns_total}.", *table(rows)]
    if review.next_offset is not None:
        lines += ["", f"For more, add --offset {review.next_offset}."]
    return "\n".join(lines)


def _due(item: DueDecision) -> list[str]:
    lines = [f"{item.decision_id}  {cell(item.title)}: chose {cell(item.chosen)} ({item.status})"]
    if item.alternatives:
        lines.append(f"  Reconsider: {cell(item.alternatives)}")
    for breach in item.breaches:
        notes = [breach.id or "as you supplied", *["acknowledged"] * breach.acknowledged]
        lines.append(f"  Because {cell(breach.text)} [{', '.join(notes)}]")
    return lines
