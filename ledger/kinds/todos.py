"""The bodies of to-dos, their comments and lists, and reminders.

A change to a to-do is a whole new version under the same key, so both time axes work as they do
for facts. A version's id changes and its key does not, so to-dos name each other by key.
"""

import re
from collections.abc import Sequence
from typing import Literal

from .base import Scoped, Traits

TodoStatus = Literal["backlog", "todo", "in_progress", "blocked", "done", "cancelled"]
TodoPriority = Literal["urgent", "high", "medium", "low", "none"]
CommentType = Literal["comment", "progress", "resolution", "activity"]

OPEN: tuple[TodoStatus, ...] = ("in_progress", "todo", "blocked", "backlog")
CLOSED: tuple[TodoStatus, ...] = ("done", "cancelled")

DEFAULT_PREFIX = "TODO"
# It cannot look like the start of a record id, such as r12.
PREFIX = re.compile(r"(?!R\d+\b)[^\W\d_][^\W_]{0,9}", re.IGNORECASE)
# A to-do's key, as in BOLT-3, or a comment's, as in BOLT-3.1.
SHORT_KEY = re.compile(rf"({PREFIX.pattern})-([1-9][0-9]{{0,8}})(\.[1-9][0-9]*)?", re.IGNORECASE)


class TodoBody(Scoped, frozen=True, kw_only=True):
    """`due` is an ISO 8601 date, or a time with its offset. A date lasts until its end."""

    KIND = "todo"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=True,
        exported_as="todos",
        repeatable=True,
        compared=False,
        name_fields=("list",),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {
        *("status", "priority", "position", "recurrence", "time_zone"),
        *("due", "due_at", "repeats_from", "created_at", "completed_at"),
    }

    key: str
    text: str
    status: TodoStatus = "todo"
    priority: TodoPriority = "medium"
    list: str | None = None
    contexts: Sequence[str] = []
    tags: Sequence[str] = []
    notes: str | None = None
    due: str | None = None
    # `due` in UTC. It is stored because a zone's rules can change, and a replay must not.
    due_at: str | None = None
    time_zone: str | None = None
    recurrence: str | None = None
    # The local date or time that the series counts from, so that the 31st outlives February.
    repeats_from: str | None = None
    successor: str | None = None
    parent: str | None = None
    blocked_by: Sequence[str] = []
    blocked_on: str | None = None
    position: int | None = None
    # Left out of the first version, whose header says it.
    created_at: str | None = None
    completed_at: str | None = None

    def slot_key(self) -> str:
        return self.key

    def display_text(self) -> str:
        notes = [] if self.status == "todo" else [self.status.replace("_", " ")]
        notes += [f"due {self.due[:16].replace('T', ' ')}"] if self.due else []
        return f"{self.key}: {self.text}" + (f" ({', '.join(notes)})" if notes else "")

    def search_text(self) -> str:
        own = (self.text, self.notes, self.blocked_on, self.list, *self.tags, *self.contexts)
        return "\n".join(filter(None, (*own, self.key)))

    def erased_values(self) -> "Texts":
        return [self.text, *filter(None, [self.notes])]


Texts = list[str]


class TodoCommentBody(Scoped, frozen=True, kw_only=True):
    """`about` is the version of the to-do that held when it was written. An edit has its key."""

    KIND = "todo_comment"
    TRAITS = Traits(
        role="detail",
        searched=True,
        in_context=False,
        exported_as="todo_comments",
        repeatable=True,
        compared=False,
        name_fields=(),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"about", "type"}

    about: str
    key: str
    text: str
    type: CommentType = "comment"

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence, "about": (self.about,)}

    def slot_key(self) -> str:
        return self.key

    def display_text(self) -> str:
        return f"{self.key}: {self.text}"

    def erased_values(self) -> list[str]:
        return [self.text]


class TodoListBody(Scoped, frozen=True, kw_only=True):
    """`parent` is another list's name."""

    KIND = "todo_list"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=False,
        exported_as="todo_lists",
        repeatable=False,
        compared=False,
        name_fields=("name", "parent"),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"archived"}

    name: str
    prefix: str
    description: str | None = None
    parent: str | None = None
    archived: bool = False

    def slot_key(self) -> str:
        return self.name

    def display_text(self) -> str:
        return f"{self.name}: {self.description}" if self.description else self.name

    def erased_values(self) -> list[str]:
        return [self.name, *filter(None, [self.description])]


class ReminderBody(Scoped, frozen=True, kw_only=True):
    """It has `at`, an ISO 8601 time with its offset, or `keywords`. A retraction dismisses it."""

    KIND = "reminder"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=True,
        exported_as="reminders",
        repeatable=True,
        compared=False,
        name_fields=(),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"at", "priority", "threshold"}

    text: str
    at: str | None = None
    keywords: Sequence[str] = []
    threshold: float = 0.7
    priority: int = 3
    tags: Sequence[str] = []

    def display_text(self) -> str:
        when = (
            f"at {self.at[:16].replace('T', ' ')}" if self.at else f"on {', '.join(self.keywords)}"
        )
        return f"Reminder ({when}): {self.text}"

    def search_text(self) -> str:
        return " ".join((self.text, *self.keywords, *self.tags))

    def erased_values(self) -> list[str]:
        return [self.text]


BODIES = (TodoBody, TodoCommentBody, TodoListBody, ReminderBody)
