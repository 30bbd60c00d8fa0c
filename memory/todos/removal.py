"""What goes with a to-do or a list when it is retracted or erased."""

from collections.abc import Iterator
from typing import Any

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import RetractionBody
from ...ledger.kinds.todos import TodoBody, TodoListBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state import todos
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import records
from ...projections.tables.names import ScopeFilter
from ..core import writing


def version_to_retract(snapshot: Snapshot, record_id: str) -> str:
    """Any version of a to-do, a comment or a list stands for the newest."""
    versions = [*todos.all_versions(snapshot, snapshot.by_id(record_id))]
    return versions[-1].id if versions else record_id


def parts_of(snapshot: Snapshot, event: Event) -> Iterator[Event]:
    """A to-do's subtasks and comments, or the lists inside a list: those that hold now."""
    body, moment = event.body, moment_of(snapshot)
    if isinstance(body, TodoBody):
        yield from (one.event for one in todos.subtasks(snapshot, body.key, moment))
        yield from todos.comments(snapshot, event, moment)
    elif isinstance(body, TodoListBody):
        own = ScopeFilter(body.project, body.user, body.agent, body.run, inherits=True)
        for one in todos.Todos(View(snapshot, own, moment)).lists.values():
            if one.body.parent == body.name and one.body.scope() == body.scope():
                yield one.event


def retract_with_parts(
    transaction: Transaction, event: Event, at: int | None, provenance: dict[str, Any]
) -> None:
    """Whatever is retracted already stays as it is."""
    waiting, seen = [event], set()
    while waiting:
        one = waiting.pop()
        if one.seq in seen or not isinstance(one.body, Scoped):
            continue
        seen.add(one.seq)
        waiting += parts_of(transaction, one)
        if not records.first_retraction(transaction.db, one.seq, transaction.size):
            body = RetractionBody(about=one.id, **writing.scope_of(one.body), **provenance)
            writing.append(transaction, body, valid_from=at)
