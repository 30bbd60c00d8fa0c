"""A row for each relation of a path."""

from ...memory.graph.walks import Route
from .walk import step_rows


def render(route: Route) -> str:
    if not route.found:
        return "No path."
    return "\n".join(step_rows(route.steps)) or "They are the same node."
