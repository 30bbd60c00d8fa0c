"""The misses and the blind spots, without the count of hits for each record."""

import msgspec

from ...memory.search.coverage import Coverage
from ..output import layout


def render(coverage: Coverage) -> str:
    lines = [
        f"{coverage.questions} questions: {coverage.answered} answered, "
        f"{coverage.misses.total} missed, {coverage.not_judged} with no expected answer.",
        *coverage.notes,
        "",
        *layout.table(
            [{"kind": kind, **msgspec.to_builtins(one)} for kind, one in coverage.reach.items()]
        ),
    ]
    for heading, page in (("Missed", coverage.misses), ("Never reached", coverage.unreached)):
        if page.total:
            lines += ["", f"{heading}:", layout.lay_out(page)]
    return "\n".join(lines)
