"""An entity with its observations as a plain list."""

from ...memory.graph.results import Entity
from ..output.layout import cell, fields


def render(entity: Entity) -> str:
    shown = ("id", "name", "type", "state", "trust", "aliases", "properties", "overruled")
    lines = fields({name: getattr(entity, name) for name in shown})
    lines += [f"- {cell(one.content)} ({one.id})" for one in entity.observations]
    if earlier := entity.observations_total - len(entity.observations):
        lines.append(f"`observations` lists {earlier:,} earlier ones.")
    return "\n".join(lines)
