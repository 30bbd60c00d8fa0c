"""To-dos, their comments and their lists as callers see them."""

from collections.abc import Sequence

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.todos import (
    CommentType,
    TodoBody,
    TodoCommentBody,
    TodoListBody,
    TodoPriority,
    TodoStatus,
)
from ...ledger.snapshot import Snapshot
from ...projections.state import todos
from ...projections.state.standing import LIVE, standing_of
from ...projections.tables.records import Moment
from ..core.results import Record, as_record, shows


@shows(TodoCommentBody)
class TodoComment(Record, frozen=True, kw_only=True):
    """A comment on a to-do, in Markdown. `actor` is its author."""

    about: str = ""
    key: str = ""
    type: CommentType = "comment"


@shows(TodoBody)
class Todo(Record, frozen=True, kw_only=True):
    """One version of a to-do. Its `key` stays the same; `id` and `valid_from` are this version's.

    `due` is a date, or a time with its offset, and `due_at` is when that runs out. `parent`,
    `subtasks`, `blocked_by`, `open_blockers` and `successor` hold keys. `successor` is the to-do
    that completing this one made. `overdue`, `subtasks`, `open_blockers` and `comments` are given
    by the to-do operations only, which also show a to-do with open blockers as blocked.
    `update_todo` gives only the comment that it wrote.
    """

    key: str = ""
    status: TodoStatus = "todo"
    priority: TodoPriority = "medium"
    list: str | None = None
    contexts: Sequence[str] = ()
    tags: Sequence[str] = ()
    notes: str | None = None
    due: str | None = None
    due_at: str | None = None
    overdue: bool | None = None
    time_zone: str | None = None
    recurrence: str | None = None
    repeats_from: str | None = None
    successor: str | None = None
    parent: str | None = None
    subtasks: Sequence[str] = ()
    blocked_by: Sequence[str] = ()
    open_blockers: Sequence[str] = ()
    blocked_on: str | None = None
    position: int | None = None
    created_at: str | None = None
    completed_at: str | None = None
    comments: Sequence[TodoComment] = ()


@shows(TodoListBody)
class TodoList(Record, frozen=True, kw_only=True):
    """A list of to-dos. `todos` gives `counts`: its own to-dos, by status."""

    name: str = ""
    prefix: str = ""
    description: str | None = None
    parent: str | None = None
    archived: bool = False
    counts: dict[str, int] = {}


def todo_at(snapshot: Snapshot, event: Event, moment: Moment) -> Todo:
    """With all that follows from other records: what blocks it, its subtasks and its comments."""
    standing, body = standing_of(snapshot, event.header, moment), event.body
    if not isinstance(body, TodoBody):
        return as_record(Todo, event, standing)
    comments = todos.comments(snapshot, event, moment)
    return as_record(
        Todo,
        event,
        standing,
        status=todos.status_of(snapshot, body, moment),
        overdue=standing.state == "live" and todos.is_overdue(body, moment.at),
        subtasks=[one.body.key for one in todos.subtasks(snapshot, body.key, moment)],
        open_blockers=todos.open_blockers(snapshot, body, moment),
        created_at=body.created_at or clock.to_text(event.header.start),
        comments=[as_record(TodoComment, one, LIVE) for one in comments],
    )
