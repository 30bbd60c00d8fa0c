"""The decisions that are due, and then the rules that could not be judged."""

from ...ledger.kinds.decisions import rule_text
from ...memory.decisions.results import DueDecision
from ...memory.decisions.review import Review
from ..output.layout import cell, table


def render(review: Review) -> str:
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
