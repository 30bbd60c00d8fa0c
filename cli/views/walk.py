"""A node, what is said of it, and a row for each relation followed."""

from collections.abc import Sequence

from ...memory.graph.walks import Neighbors, Step, Walk
from ..output.layout import cell, paging, table
from . import entity


def render(walk: Walk) -> str:
    start = walk.start
    if isinstance(walk, Neighbors) and walk.entity:
        heading = entity.render(walk.entity)
    else:
        heading = f"{cell(start.label)} ({cell(start.type)}, {start.id})"
    page = {"items": walk.items, "total": walk.total, "next_offset": walk.next_offset}
    rest = paging(page) if walk.total else ["No relations."]
    return "\n".join([heading, "", *step_rows(walk.items), *rest])


def step_rows(steps: Sequence[Step]) -> list[str]:
    return table(
        [
            {
                "depth": step.depth,
                "relation": step.text,
                "id": step.relation.id,
                "trust": f"{step.relation.trust:.2f}",
                "reaches": step.node.id,
            }
            for step in steps
        ]
    )
