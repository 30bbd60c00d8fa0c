"""Entities, and walks over their relations."""

from collections.abc import Sequence

from ...memory.core.results import Page
from ...memory.graph.results import Entity
from ...memory.graph.tidying import Repairs
from ...memory.graph.walks import Neighbors, Route, Step, Walk
from ...memory.graph.worklist import Worklist
from ..output.layout import cell, fields, paging, table
from .registry import view


@view(Entity)
def _entity(entity: Entity) -> str:
    """An entity with its observations as a plain list."""
    shown = ("id", "name", "type", "state", "trust", "aliases", "properties", "overruled")
    lines = fields({name: getattr(entity, name) for name in shown})
    lines += [f"- {cell(one.content)} ({one.id})" for one in entity.observations]
    if earlier := entity.observations_total - len(entity.observations):
        lines.append(f"`observations` lists {earlier:,} earlier ones.")
    return "\n".join(lines)


@view(Page[Entity])
def _entity_page(page: Page[Entity]) -> str:
    rest = paging({"items": page.items, "total": page.total, "next_offset": page.next_offset})
    return "\n\n".join([*map(_entity, page.items), *rest])


@view(Walk)
def _walk(walk: Walk) -> str:
    """A node, what is said of it, and a row for each relation followed."""
    start = walk.start
    if isinstance(walk, Neighbors) and walk.entity:
        heading = _entity(walk.entity)
    else:
        heading = f"{cell(start.label)} ({cell(start.type)}, {start.id})"
    page = {"items": walk.items, "total": walk.total, "next_offset": walk.next_offset}
    rest = paging(page) if walk.total else ["No relations."]
    return "\n".join([heading, "", *_step_rows(walk.items), *rest])


def _step_rows(steps: Sequence[Step]) -> list[str]:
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


@view(Route)
def _route(route: Route) -> str:
    """A row for each relation of a path."""
    if not route.found:
        return "No path."
    return "\n".join(_step_rows(route.steps)) or "They are the same node."


@view(Worklist)
def _worklist(worklist: Worklist) -> str:
    """The checklist alone, ready to save as Markdown."""
    return worklist.markdown.rstrip("\n")


@view(Repairs)
def _repairs(repairs: Repairs) -> str:
    """Each repair, then whether they were made."""
    if not repairs.total:
        return "Nothing to repair."
    rows = [
        {"action": one.action, "id": one.id, "what": one.text, "why": one.reason}
        for one in repairs.items
    ]
    rest = paging({"items": rows, "total": repairs.total, "next_offset": repairs.next_offset})
    preview = (
        f"This is a preview. Nothing has changed. Its plan, for `tidy --apply`: {repairs.plan}"
    )
    return "\n".join([*table(rows), *rest, "Made in one commit." if repairs.applied else preview])
