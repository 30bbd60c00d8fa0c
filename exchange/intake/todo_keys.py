"""Fitting a source's to-dos into a ledger that may have them, or have used their keys."""

from collections.abc import Callable, Iterable
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.todos import ReminderBody, TodoBody, TodoCommentBody, TodoListBody
from ...ledger.transaction import Transaction
from ...memory.todos.keys import next_comment_key, next_number
from ...memory.todos.lists import seen_from
from ...projections.state import todos
from ...projections.tables import records
from ..reading.importer import Entries, Item
from ..reading.source import Stop

# Among the sources of a to-do that had to take another key.
_WAS = "key:"


class TodoKeys:
    """A to-do is known by its scope, its first key and when it was created."""

    def __init__(self, transaction: Transaction, read_source: Callable[[], Entries]) -> None:
        self._transaction, self._read_source = transaction, read_source

    def fitted(self, item: Item) -> Item:
        """With this ledger's keys. One that names a to-do which the source lacks is dropped."""
        body = item.body
        if isinstance(body, TodoCommentBody):
            key, _, number = body.key.partition(".")
            return replace(item, body=replace(body, key=f"{self._keys.get(key, key)}.{number}"))
        if not isinstance(body, TodoBody):
            return item
        keys = self._keys
        was = [] if keys[body.key] == body.key else [f"{_WAS}{body.key}"]
        body = replace(
            body,
            key=keys[body.key],
            parent=keys.get(body.parent or ""),
            successor=keys.get(body.successor or ""),
            blocked_by=[keys[one] for one in body.blocked_by if one in keys],
            sources=[*dict.fromkeys([*body.sources, *was])],
        )
        return replace(item, body=body)

    @cached_property
    def _keys(self) -> dict[str, str]:
        """Each key of the source's, and what it is here. A to-do may name one further down."""
        items = (one for one in self._read_source() if isinstance(one, Item))
        coming = [one.body for one in items if isinstance(one.body, TodoBody)]
        _refuse_bad_keys(coming)
        held, keys = self._held(), dict[str, str]()
        prefixes = {one.key.partition("-")[0] for one in coming}
        first_free = {prefix: next_number(self._transaction, prefix) for prefix in prefixes}
        highest = {prefix: number - 1 for prefix, number in first_free.items()}
        for body in coming:
            prefix, _, number = body.key.partition("-")
            identities = ((body.scope(), body.created_at, key) for key in _keys_so_far(body))
            if known := next(filter(None, map(held.get, identities)), None):
                keys[body.key] = known
            elif int(number) >= first_free[prefix]:
                keys[body.key], highest[prefix] = body.key, max(highest[prefix], int(number))
        for key in (one.key for one in coming if one.key not in keys):
            highest[prefix := key.partition("-")[0]] += 1
            keys[key] = f"{prefix}-{highest[prefix]}"
        return keys

    def _held(self) -> dict[tuple[Scope, str | None, str], str]:
        transaction = self._transaction
        held: dict[tuple[Scope, str | None, str], str] = {}
        for seq in records.find(transaction.db, records.Selection(kinds=[TodoBody.KIND])):
            event = transaction.event(seq)
            if isinstance(body := event.body, TodoBody):
                created_at = body.created_at or clock.to_text(event.header.start)
                held[body.scope(), created_at, _keys_so_far(body)[0]] = body.key
        return held

    def twin(self, body: Scoped, start: int | None) -> Event | None:
        """What stands for the item here already: the same record, or a later version of it."""
        transaction, newest = self._transaction, None
        if isinstance(body, TodoBody):
            newest = todos.latest(transaction, body.key)
        elif isinstance(body, TodoListBody):
            found = seen_from(transaction, body.scope()).list_named(body.project, body.name)
            newest = found.event if found else None
        elif isinstance(body, TodoCommentBody):
            return _saying(todos.comments_ever(transaction, transaction.by_id(body.about)), body)
        elif isinstance(body, ReminderBody):
            return _saying(self._reminders.get(start, ()), body)
        return newest if newest and (start is None or newest.header.start >= start) else None

    @cached_property
    def _reminders(self) -> dict[int | None, list[Event]]:
        """By when they were set. Dismissed ones too, so that an import does not revive them."""
        transaction, by_start = self._transaction, dict[int | None, list[Event]]()
        seqs = records.find(transaction.db, records.Selection(kinds=[ReminderBody.KIND]))
        for event in map(transaction.event, seqs):
            by_start.setdefault(event.header.start, []).append(event)
        return by_start

    def under_free_key(self, body: Scoped) -> Scoped:
        """A new comment must not replace one of this ledger's that has the same number."""
        transaction = self._transaction
        if isinstance(body, TodoCommentBody) and todos.latest(transaction, body.key):
            todo = transaction.by_id(body.about)
            return replace(
                body, key=next_comment_key(transaction, todo, body.key.partition(".")[0])
            )
        return body


def _keys_so_far(body: TodoBody) -> list[str]:
    """The first one first."""
    return [*(one.removeprefix(_WAS) for one in body.sources if one.startswith(_WAS)), body.key]


def _saying(events: Iterable[Event], body: TodoCommentBody | ReminderBody) -> Event | None:
    def said(one: object) -> tuple[object, ...]:
        names = ("text", "project", "user", "agent", "run", "at", "keywords")
        return tuple(getattr(one, name, None) for name in names)

    return next((one for one in events if said(one.body) == said(body)), None)


def _refuse_bad_keys(coming: list[TodoBody]) -> None:
    if len({one.key for one in coming}) < len(coming):
        raise Stop("Two to-dos in the source have the same `key`. Nothing was imported.")
    try:
        TopologicalSorter({one.key: one.blocked_by for one in coming}).prepare()
        TopologicalSorter({one.key: [one.parent] for one in coming if one.parent}).prepare()
    except CycleError as cause:
        raise Stop(
            f"These to-dos block or hold each other in a circle: {', '.join(cause.args[1][:9])}. "
            "Nothing was imported."
        ) from None
