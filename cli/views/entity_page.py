"""Entities one below the other."""

from ...memory.core.results import Page
from ...memory.graph.results import Entity
from ..output.layout import paging
from . import entity


def render(page: Page[Entity]) -> str:
    rest = paging({"items": page.items, "total": page.total, "next_offset": page.next_offset})
    return "\n\n".join([*map(entity.render, page.items), *rest])
