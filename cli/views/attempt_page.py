"""Attempts, one a row, with the verdict of each rule."""

import msgspec

from ...ledger.kinds.decisions import rule_text
from ...memory.core.results import Page
from ...memory.decisions.results import Attempt
from ..output.layout import paging, table


def render(page: Page[Attempt]) -> str:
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
