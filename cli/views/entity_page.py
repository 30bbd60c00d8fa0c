"""Entities one below the other."""

from ...memory.graph.results import Entity
from ...memory.results import Page
from ..layout import paging
from . import entity


def render(page: Page[Entity]) -> str:
    rest = paging({"items": page.items, "total": page.total, "next_offset": page.next_offset})
    return "\n\n".join([*map(entity.render, page.items), *rest])
