"""Listing and counting to-dos."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, Literal, Unpack

from ...ledger.base import clock
from ...ledger.base.errors import NotFound
from ...ledger.event import is_record_id
from ...ledger.kinds.todos import CLOSED, OPEN, TodoBody, TodoPriority, TodoStatus
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import LIVE
from ...projections.state.todos import Todos, Version, is_overdue, latest, status_of
from ...projections.state.view import View
from ...projections.tables.todos import PRIORITIES
from ...text.due_dates import from_iso, local_time, zone_named
from ..core import writing
from ..core.arguments import Limit, Name, Offset, Reading, doc, view_of
from ..core.operation import operation
from ..core.results import Page, Result, as_record, known_record, next_offset
from .keys import by_key
from .recording import as_contexts
from .results import Todo, TodoList, todo_at

DueWithin = Literal["today", "overdue", "this_week", "all"]

_STATUSES = OPEN + CLOSED
# Below this, a to-do that shares no word with the query is not about it.
_NEAR_COSINE = 0.35


class TodoCounts(Result, frozen=True, kw_only=True):
    """Of all the to-dos in view, or in the list that was named, whatever the other filters."""

    total: int
    by_status: dict[str, int]
    overdue: int
    due_today: int


class TodoPage(Page[Todo], frozen=True, kw_only=True):
    """A page of to-dos, with the statistics and the lists in view."""

    counts: TodoCounts
    lists: Sequence[TodoList]


def manual_order(todo: Version) -> tuple[bool, int, int, int, int]:
    event, body = todo
    due = clock.FOREVER if body.due_at is None else clock.parse("due", body.due_at)
    rank = PRIORITIES.index(body.priority)
    return body.position is None, body.position or 0, rank, due, event.header.slot or 0


@operation("read", workflow=True)
def todos(
    snapshot: Snapshot,
    *,
    query: Annotated[str | None, doc("Words to look for, best match first.")] = None,
    id: Annotated[Name | None, doc("Only the to-do with this key or id.")] = None,
    status: Annotated[Sequence[TodoStatus], doc("Only these. Default: the open ones.")] = (),
    due: Annotated[DueWithin, doc("today and this_week include what is overdue.")] = "all",
    list: Annotated[Name | None, doc("Only this list and those inside it.")] = None,
    priority: Annotated[TodoPriority | None, doc("Only this priority.")] = None,
    context: Annotated[Name | None, doc("Only what can be done there, such as @phone.")] = None,
    tags: Annotated[Sequence[Name], doc("Only those with all of these tags.")] = (),
    parent: Annotated[Name | None, doc("Only the subtasks of this to-do.")] = None,
    include_closed: Annotated[bool, doc("Also done, cancelled and archived ones.")] = False,
    time_zone: Annotated[Name | None, doc("Whose today it is. Default: each to-do's.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> TodoPage:
    """List to-dos by status, then manual order, priority and due date, with counts and lists.

    Call it to see what is left to do, or what is due.
    """
    view = view_of(snapshot, reading)
    seen, moment = Todos(view), view.moment
    days_left = _days_left(moment.at, time_zone)
    every = [*map(seen.load, seen.rows(_STATUSES))]
    statuses = {one.body.key: status_of(snapshot, one.body, moment) for one in every}
    in_scope = _in_list(seen, every, list, include_archived=include_closed)
    wanted = status or (_STATUSES if include_closed else OPEN)
    under = parent and _named(view, parent).body.key

    def is_due(body: TodoBody) -> bool:
        if due == "all" or is_overdue(body, moment.at):
            return True
        left = days_left(body)
        return due != "overdue" and left is not None and 0 <= left[0] <= (due != "today") * left[1]

    found = [
        one
        for one in in_scope
        if statuses[one.body.key] in wanted
        and priority in (None, one.body.priority)
        and {*as_contexts([context or ""])} <= {*one.body.contexts}
        and {*tags} <= {*one.body.tags}
        and under in (None, one.body.parent)
        and is_due(one.body)
    ]
    found.sort(key=lambda one: (_STATUSES.index(statuses[one.body.key]), manual_order(one)))
    if id is not None:
        found = [_named(view, id)]
    elif query and query.strip().upper() in statuses:
        found = [_named(view, query)]
    elif query and query.strip():
        found = _matching(view, found, query)
    items = [todo_at(snapshot, one.event, moment) for one in found[offset : offset + limit]]
    by_status = Counter(statuses[one.body.key] for one in in_scope)
    still_open = [one.body for one in in_scope if one.body.status in OPEN]
    return TodoPage(
        items=items,
        total=len(found),
        next_offset=next_offset(offset, len(items), len(found)),
        counts=TodoCounts(
            total=len(in_scope),
            by_status={name: by_status[name] for name in _STATUSES},
            overdue=sum(is_overdue(body, moment.at) for body in still_open),
            due_today=sum(left[0] == 0 for left in map(days_left, still_open) if left),
        ),
        lists=_lists(seen, every, statuses, include_archived=include_closed),
    )


def _days_left(at: int, time_zone: str | None) -> Callable[[TodoBody], tuple[int, int] | None]:
    """For a to-do with a due date: the days until that, and until the end of this week."""
    given = time_zone and zone_named(time_zone)

    def days_left(body: TodoBody) -> tuple[int, int] | None:
        if body.due is None:
            return None
        zone = given or zone_named(body.time_zone)
        today, due = local_time(at, zone).date(), from_iso(body.due)
        day: date = due.astimezone(zone).date() if isinstance(due, datetime) else due
        return (day - today) // timedelta(1), 6 - today.weekday()

    return days_left


def _named(view: View, record_id: str) -> Version:
    """The version at the moment, whichever version the id names. An id ignores scope."""
    snapshot = view.snapshot
    if not is_record_id(record_id):
        record_id = by_key(snapshot, record_id).id
    event, body = writing.surviving(snapshot, record_id, TodoBody)
    event = latest(snapshot, body.key, view.moment) or known_record(snapshot, event.id, view.moment)
    return Version(*writing.surviving(snapshot, event.id, TodoBody))


def _in_list(
    seen: Todos, every: list[Version], name: str | None, *, include_archived: bool
) -> list[Version]:
    if name is None:
        return [
            one
            for one in every
            if include_archived or not seen.is_archived(one.body.project, one.body.list)
        ]
    wanted = " ".join(name.split()).casefold()
    if not any(known == wanted for _, known in seen.lists):
        known_names = ", ".join(sorted(one.body.name for one in seen.lists.values())[:20])
        raise NotFound(f"There is no list {name[:60]!r} here. The lists: {known_names or 'none'}.")

    def is_inside(body: TodoBody) -> bool:
        above = seen.lists_above(body.project, body.list)
        names = [one.name.casefold() for one in above]
        if wanted not in names:
            return False
        return include_archived or not any(one.archived for one in above[: names.index(wanted)])

    return [one for one in every if is_inside(one.body)]


def _matching(view: View, found: list[Version], query: str) -> list[Version]:
    """Those that hold the query as it is, then those that recall finds by words or meaning."""
    from ...recall.filters import Filters
    from ...recall.ranking import Match, explained

    def is_about_it(match: Match) -> bool:
        is_near = match.signals.get("meaning", 0) >= _NEAR_COSINE
        return is_near or "open_todo" in match.signals or bool(match.words)

    phrase = query.strip().casefold()
    literal = [one for one in found if phrase in one.body.search_text().casefold()]
    rest = {one.event.seq: one for one in found}
    for one in literal:
        del rest[one.event.seq]
    ranking = explained(view, query, Filters(kinds=[TodoBody.KIND]), view.snapshot.size, 0)
    near = [
        rest.pop(match.seq) for match in ranking.matches if match.seq in rest and is_about_it(match)
    ]
    return [*literal, *near]


def _lists(
    seen: Todos, every: list[Version], statuses: dict[str, TodoStatus], *, include_archived: bool
) -> list[TodoList]:
    """Each after its parent."""
    counts: dict[tuple[str, str], Counter[str]] = {name: Counter() for name in seen.lists}
    for _, body in every:
        if (name := (body.project, (body.list or "").casefold())) in counts:
            counts[name][statuses[body.key]] += 1

    def path(name: tuple[str, str]) -> list[str]:
        return [name[0], *(one.name.casefold() for one in reversed(seen.lists_above(*name)))]

    return [
        as_record(TodoList, seen.lists[name].event, LIVE, counts=dict(counts[name]))
        for name in sorted(seen.lists, key=path)
        if include_archived or not seen.is_archived(*name)
    ]
