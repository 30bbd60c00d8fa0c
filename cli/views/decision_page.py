"""Decisions, one a row. `explain` has the rest."""

import msgspec

from ...memory.core.results import Page
from ...memory.decisions.results import Decision
from ..output.layout import paging, table


def render(page: Page[Decision]) -> str:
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
