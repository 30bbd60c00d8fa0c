"""The worklist's sections, and their Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..core.results import Page, Result
from .nodes import Node

# Controls, line breaks and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x20\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_WORDING = {
    "duplicates": ("Likely duplicates", "Use `merge`, or `link` them as `distinct_from`."),
    "twin_keys": ("Likely twin keys", "`retract` one, or `link` them as `distinct_from`."),
    "conflicts": (
        "Conflicts",
        "`confirm` the new value from a strong enough source, or correct it.",
    ),
    "moved_on": ("The code has moved on", "Check each, then `confirm`, correct or `retract` it."),
    "stale": ("Stale facts", "Check each, then `confirm` or `retract` it."),
    "hubs": ("Hubs", "Consider splitting each into narrower entities."),
    "islands": ("Islands", "`link` each to the rest, if it belongs there."),
    "unlinked": ("Without a relation", "`link` each to something, or leave it."),
}


class Fix(Result, frozen=True, kw_only=True):
    """A call that takes a task off the list. Make it only if `when` is so."""

    when: str
    operation: str
    arguments: dict[str, Any]


class Task(Result, frozen=True, kw_only=True):
    """`score` is a likeness, a trust, a number of neighbors or an island's size.

    In `moved_on` the record comes first, then the code: `score` is 0 if that is gone, and else 1.
    In a conflict the current fact comes first, then the stronger one. Of a large island, only the
    first nodes are listed; `traverse` from one of them gives the rest. `scope` is the first node's.
    """

    nodes: list[Node]
    score: float | None
    is_new: bool | None
    scope: dict[str, str] = {}
    fixes: Sequence[Fix] = ()


class Tasks(Page[Task], frozen=True, kw_only=True):
    """With `since`: how many have appeared, and how many have gone."""

    new: int | None
    resolved: int | None


def checklist(sections: dict[str, Tasks]) -> str:
    lines = ["# Worklist"]
    for name, tasks in sections.items():
        if tasks.total or tasks.resolved:
            lines += _section(name, tasks)
    if not any(tasks.total for tasks in sections.values()):
        lines += ["", "Nothing to do."]
    return "\n".join(lines) + "\n"


def _section(name: str, tasks: Tasks) -> Iterator[str]:
    title, advice = _WORDING[name]
    change = "" if tasks.new is None else f", {tasks.new:,} new, {tasks.resolved:,} resolved"
    yield from ("", f"## {title} ({tasks.total:,}{change})")
    if tasks.items:
        yield from ("", advice, "")
    for task in tasks.items:
        yield f"- [ ] {_line(name, task)}{' (new)' if task.is_new else ''}"
    if tasks.next_offset is not None:
        rest = tasks.total - tasks.next_offset
        yield from ("", f"{rest:,} more: pass `offset` {tasks.next_offset}.")


def _line(name: str, task: Task) -> str:
    named = [f"{_literal(node.label)} ({node.id})" for node in task.nodes]
    score = task.score or 0
    if name in ("duplicates", "twin_keys"):
        return f"{named[0]} and {named[1]}, {score:.0%} alike"
    if name == "conflicts":
        weak, strong = (node.source_class.replace("_", " ") for node in task.nodes)
        return f"{named[0]}, {weak}, contradicts {named[1]}, {strong}"
    if name == "moved_on":
        return f"{named[0]} cites {named[1]}, which {'has changed' if score else 'is gone'}"
    if name == "stale":
        return f"{named[0]}, trust {score:.2f}"
    if name == "hubs":
        return f"{named[0]}, {score:,.0f} neighbors"
    return ", ".join(named) + (f" and {score - len(named):,.0f} more" if score > len(named) else "")


def _literal(text: str) -> str:
    """A code span, in which Markdown, HTML and addresses are all plain text."""
    text = _UNPRINTABLE.sub(" ", text).strip() or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"`{text}`" if len(fence) == 1 else f"{fence} {text} {fence}"
