"""To-dos and reminders."""

from collections.abc import Iterator, Sequence
from datetime import date

import msgspec

from ...memory.core.results import Page
from ...memory.todos.listing import TodoPage
from ...memory.todos.reminders import Reminder
from ...memory.todos.results import Todo, TodoList
from ..output.layout import cell, fields, paging, table
from .registry import view


def _when(iso: str | None) -> str | None:
    """In the zone that it was given in, as in Fri 2026-03-06 17:00."""
    return iso and f"{date.fromisoformat(iso[:10]):%a} {iso[:16].replace('T', ' ')}"


def _words(name: str) -> str:
    return name.replace("_", " ")


def _due(todo: Todo) -> str | None:
    return todo.due and f"{_when(todo.due)}{' OVERDUE' if todo.overdue else ''}"


@view(Todo)
def _todo(todo: Todo) -> str:
    """One to-do, with its comments."""
    if todo.state == "erased":
        return f"{todo.id}  erased"
    shown = {
        "status": _words(todo.status) if todo.state == "live" else todo.state,
        "priority": todo.priority,
        "due": todo.due and f"{_due(todo)} ({todo.time_zone})",
        "repeats": todo.recurrence,
        "followed_by": todo.successor,
        "list": todo.list,
        "contexts": todo.contexts,
        "tags": todo.tags,
        "part_of": todo.parent,
        "subtasks": todo.subtasks,
        "blocked_by": todo.open_blockers,
        "waits_for": todo.blocked_on,
        "completed_at": todo.completed_at,
        "id": todo.id,
        "notes": todo.notes,
    }
    lines = [
        f"{cell(todo.key)}  {cell(todo.text)}",
        *(f"  {one}".rstrip() for one in fields(shown)),
    ]
    for one in todo.comments:
        by = f" by {cell(one.actor)}" if one.actor else ""
        lines += ["", f"  {cell(one.key)}  {one.type}{by}, {one.valid_from:%Y-%m-%d %H:%M}Z"]
        lines += [f"    {cell(line)}".rstrip() for line in one.text.splitlines()]
    return "\n".join(lines)


def _nested(todos: Sequence[Todo]) -> Iterator[tuple[Todo, int]]:
    """Each subtask under its parent, if that is on the page with the same status."""
    keys = {(one.key, one.status) for one in todos}
    waiting = [(one, 0) for one in reversed(todos) if (one.parent, one.status) not in keys]
    while waiting:
        yield (found := waiting.pop())
        todo, depth = found
        under = (one for one in todos if (one.parent, one.status) == (todo.key, todo.status))
        waiting += [(one, depth + 1) for one in reversed([*under])]


@view(TodoPage)
def _todo_page(page: TodoPage) -> str:
    """One to-do a row, or all of a single one; then the counts and the lists."""
    rows = [
        {
            "key": one.key,
            "status": _words(one.status),
            "to-do": f"{'· ' * depth}{one.text}",
            "priority": None if one.priority == "medium" else one.priority,
            "due": _due(one),
            "repeats": one.recurrence,
            "waits_for": [*one.open_blockers, *filter(None, [one.blocked_on])],
            "labels": " ".join([*one.contexts, *(f"#{tag}" for tag in one.tags)]),
            "comments": len(one.comments) or None,
        }
        for one, depth in _nested(page.items)
    ]
    lines = [_todo(page.items[0])] if page.total == len(page.items) == 1 else table(rows)
    lines += paging(msgspec.structs.asdict(page))
    if page.counts.total:
        counts = page.counts
        states = ", ".join(f"{n} {_words(name)}" for name, n in counts.by_status.items() if n)
        lines += ["", f"In all: {states}. {counts.overdue} overdue, {counts.due_today} due today."]
    if page.lists:
        lines += ["", *table([_list_row(one) for one in page.lists])]
    return "\n".join(lines)


def _list_row(one: TodoList) -> dict[str, object]:
    return {
        "list": f"{one.name}{' (archived)' * one.archived}",
        "prefix": one.prefix,
        "inside": one.parent,
        "to-dos": ", ".join(f"{n} {_words(name)}" for name, n in one.counts.items()),
        "description": one.description,
    }


@view(TodoList)
def _todo_list(one: TodoList) -> str:
    """One list."""
    state = None if one.state == "live" else one.state
    return "\n".join(fields(_list_row(one) | {"state": state, "id": one.id}))


def _reminder_row(one: Reminder) -> dict[str, object]:
    return {
        "id": one.id,
        "status": one.status or one.state,
        "reminder": one.text,
        "when": _when(one.at),
        "keywords": one.keywords,
        "priority": one.priority,
        "tags": one.tags,
        "triggered_by": one.triggered_by,
    }


@view(Reminder)
def _reminder(one: Reminder) -> str:
    """One reminder. `retract` returns it without a status."""
    dismissed = {"status": "dismissed"} if one.state == "retracted" else {}
    offset = {"when": f"{_when(one.at)} {one.at[-6:]}"} if one.at else {}
    return "\n".join(fields(_reminder_row(one) | dismissed | offset))


@view(Page[Reminder])
def _reminder_page(page: Page[Reminder]) -> str:
    """Reminders, one a row."""
    lines = [*table([*map(_reminder_row, page.items)]), *paging(msgspec.structs.asdict(page))]
    if any(one.status == "triggered" for one in page.items):
        lines += ["", "To dismiss one: tallybook retract ID"]
    return "\n".join(lines)
