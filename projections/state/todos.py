"""To-dos and their lists at a moment: finding them by key, and what blocks or hides them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...ledger.base import clock
from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.todos import OPEN, TodoBody, TodoCommentBody, TodoListBody, TodoStatus
from ...ledger.snapshot import Snapshot
from ..tables import links, names, records, todos
from ..tables.records import Moment
from .standing import standing_of
from .view import View, precedence


class Version(NamedTuple):
    event: Event
    body: TodoBody


class ListVersion(NamedTuple):
    event: Event
    body: TodoListBody


def versions_with_key(snapshot: Snapshot, key: str) -> list[Event]:
    """Of a to-do or a comment, oldest first. A key is unique in the whole ledger."""
    found = [snapshot.event(seq) for seq in todos.with_key(snapshot.db, key)]
    for event in found:
        _require_key(event, key)
    return found


def _require_key(event: Event, key: str) -> None:
    if not isinstance(event.body, TodoBody | TodoCommentBody) or event.body.key != key:
        raise misplaced(event.id)


def latest(snapshot: Snapshot, key: str, moment: Moment | None = None) -> Event | None:
    """The last version to have begun by the moment, whether or not it still holds."""
    for seq in reversed(names.in_sight(snapshot.db, todos.with_key(snapshot.db, key))):
        if moment is None or seq <= moment.known:
            _require_key(event := snapshot.event(seq), key)
            if moment is None or moment.has_begun(event.header):
                return event
    return None


def holding(snapshot: Snapshot, key: str | None, moment: Moment) -> Version | None:
    event = latest(snapshot, key, moment) if key else None
    if event is None or not isinstance(event.body, TodoBody):
        return None
    is_live = standing_of(snapshot, event.header, moment).state == "live"
    return Version(event, event.body) if is_live else None


def subtasks(snapshot: Snapshot, key: str, moment: Moment) -> list[Version]:
    found = (holding(snapshot, one, moment) for one in todos.ever_under(snapshot.db, key))
    return [one for one in found if one and one.body.parent == key]


def open_blockers(snapshot: Snapshot, body: TodoBody, moment: Moment) -> list[str]:
    found = (holding(snapshot, key, moment) for key in body.blocked_by)
    return [one.body.key for one in found if one and one.body.status in OPEN]


def status_of(snapshot: Snapshot, body: TodoBody, moment: Moment) -> TodoStatus:
    is_blocked = body.status in OPEN and open_blockers(snapshot, body, moment)
    return "blocked" if is_blocked else body.status


def is_overdue(body: TodoBody, at: int) -> bool:
    return body.status in OPEN and body.due_at is not None and clock.parse("due", body.due_at) < at


def comments_ever(snapshot: Snapshot, todo: Event) -> list[Event]:
    """Every version of every comment on any version of the to-do, erased ones too."""
    versions = records.versions_of(snapshot.db, [todo.header.slot or todo.seq], snapshot.size)
    found = []
    for target, link, seq in links.incoming(snapshot.db, versions):
        if link == "about" and (event := snapshot.event(seq)).header.kind == TodoCommentBody.KIND:
            if target not in event.header.linked("about"):
                raise misplaced(event.id)
            found.append(event)
    return sorted(found, key=lambda event: (event.header.slot or 0, event.seq))


def comments(snapshot: Snapshot, todo: Event, moment: Moment) -> list[Event]:
    return [
        event
        for event in comments_ever(snapshot, todo)
        if event.seq <= moment.known and standing_of(snapshot, event.header, moment).state == "live"
    ]


def all_versions(snapshot: Snapshot, event: Event) -> Iterator[Event]:
    """Those that survive, of a to-do, a comment or a list."""
    if isinstance(event.body, TodoBody | TodoCommentBody | TodoListBody):
        slot = event.header.slot or event.seq
        for version in map(snapshot.event, records.versions_of(snapshot.db, [slot], snapshot.size)):
            if version.header.slot != slot:
                raise misplaced(version.id)
            if isinstance(version.body, Scoped):
                yield version


class Todos:
    """The to-dos and lists in one view."""

    def __init__(self, view: View) -> None:
        self.view = view

    @cached_property
    def lists(self) -> dict[tuple[str, str], ListVersion]:
        """By project and case-folded name. Where scopes share a name, the closest has it."""
        seqs = records.find(self.view.snapshot.db, self.view.holding(TodoListBody.KIND))
        found = [ListVersion(*self.view.load_live(seq, TodoListBody)) for seq in seqs]
        found.sort(key=lambda one: precedence(one.body.scope()))
        return {(one.body.project, one.body.name.casefold()): one for one in found}

    def list_named(self, project: str, name: str | None) -> ListVersion | None:
        return self.lists.get((project, name.casefold())) if name else None

    def lists_above(self, project: str, name: str | None) -> list[TodoListBody]:
        """The list itself, then its parent, and so on."""
        found: list[TodoListBody] = []
        while (one := self.list_named(project, name)) and one.body not in found:
            found.append(one.body)
            name = one.body.parent
        return found

    def is_archived(self, project: str, name: str | None) -> bool:
        return any(one.archived for one in self.lists_above(project, name))

    def rows(self, statuses: Sequence[str]) -> list[todos.Row]:
        return todos.find(self.view.snapshot.db, self.view.holding(TodoBody.KIND), statuses)

    def load(self, row: todos.Row) -> Version:
        event, body = self.view.load_live(row.seq, TodoBody)
        if todos.row_of(event) != row:
            raise misplaced(event.id)
        return Version(event, body)

    def most_pressing(self) -> list[todos.Row]:
        """The open ones outside archived lists: overdue, then in progress, then by priority."""
        rows, now = self.rows(OPEN), self.view.moment.at
        hidden = {name for project, name in self.lists if self.is_archived(project, name)}
        rows = [
            row
            for row in rows
            if (row.list or "").casefold() not in hidden
            or not self.is_archived(self.load(row).body.project, row.list)
        ]

        def urgency(row: todos.Row) -> tuple[int, ...]:
            due = clock.FOREVER if row.due is None else row.due
            return due >= now, row.status != "in_progress", row.priority, due

        return sorted(rows, key=urgency)
