"""Confining a caller to a user, project, agent or run. Every surface's calls pass through here.

1. Only the operations listed here run at all.
2. Their scope arguments are fixed, and the id of a record out of sight is like an unknown one.
3. While one runs, the lowest reads leave out what is out of sight (`bounds.screen`).
4. What it wrote is undone unless all of it is the caller's own.
"""

from collections.abc import Callable
from typing import Any

import msgspec

from .ledger.base import bounds as screening
from .ledger.base.bounds import Bounds
from .ledger.base.errors import InvalidInput, OutOfScope
from .ledger.base.values import leaves
from .ledger.event import Event, is_record_id
from .ledger.kinds.base import Scoped
from .ledger.kinds.reinforcement import ReinforcementBody
from .ledger.kinds.todos import TodoBody
from .ledger.snapshot import Snapshot, no_record
from .ledger.transaction import Transaction
from .memory.core.arguments import Name
from .memory.core.operation import Operation
from .projections.tables import names, todos

# Before adding one, see that tests/api/test_scoping.py reaches all that it can answer.
_SAFE = frozenset(
    """
    record_turn record_fact current history record_summary remember memories retract
    temporal versions explain evidence content impact record_shown
    recall context coverage reinforce consolidation
    record_decision record_attempt update_decision review decisions decision_history attempts
    record_todo update_todo todos record_todo_list record_reminder reminders
    record_entity retract_entity merge link unlink confirm entities observations
    neighbors traverse path graph worklist
    list_episodes events diff
    """.split()  # noqa: SIM905
)
# An id in one of these is the caller's own text, and names nothing.
_FREE_TEXT = frozenset(
    {"text", "reply", "value", "facts", "query", "metadata", "properties", "sources", "notes"}
)
# Links that leave their target as it was for everyone else.
_MENTIONS = frozenset({"cites", "carries", "from", "to", "attempts"})


def narrowed(outer: Bounds | None, **asked: str | None) -> Bounds:
    """Bounds within `outer`. A name that is missing by mistake must not open the whole ledger."""
    given = {field: name for field, name in asked.items() if name is not None}
    if not given:
        raise InvalidInput("Name the `user`, `project`, `agent` or `run` to keep to.")
    for field, name in given.items():
        try:
            msgspec.convert(name, Name).encode()
        except (msgspec.ValidationError, UnicodeEncodeError) as cause:
            raise InvalidInput(f"`{field}` is not a valid name. {cause}.") from None
    return Bounds(**(_fixed(outer, given) if outer else given))


def allows(bounds: Bounds, operation: Operation) -> bool:
    """One that filters by some fields, but not by all that are fixed, would show too much."""
    taken = operation.parameters.keys() & Bounds._fields
    return operation.name in _SAFE and (not taken or taken >= bounds.fixed().keys())


def confined(bounds: Bounds, operation: Operation, arguments: dict[str, Any]) -> dict[str, Any]:
    """A call's arguments, with its scope filled in."""
    if not allows(bounds, operation):
        raise OutOfScope(f"`{operation.name}` reaches beyond {bounds}, so it is not offered here.")
    wide = ["all_projects"] if bounds.project is not None else []
    if bounds != Bounds(bounds.project):
        wide.append("all_scopes")
    for name in wide:
        if arguments.get(name):
            raise OutOfScope(f"`{name}` reaches beyond {bounds}. Leave it out.")
    return _fixed(bounds, arguments) if "project" in operation.parameters else arguments


def _fixed(bounds: Bounds, arguments: dict[str, Any]) -> dict[str, Any]:
    for field, name in bounds.fixed().items():
        if arguments.get(field) not in (None, name):
            raise OutOfScope(f"Only {bounds} can be reached from here. Leave `{field}` out.")
    return arguments | bounds.fixed()


def screened(bounds: Bounds, function: Callable[..., Any]) -> Callable[..., Any]:
    """An operation's function, kept to the bounds. A transaction must undo it if it raises."""

    def call(snapshot: Snapshot, /, **arguments: Any) -> Any:
        if key := arguments.get("idempotency_key"):
            # Or one user's "message-1" would find another's.
            arguments["idempotency_key"] = msgspec.json.encode([*bounds, key]).decode()
        size = snapshot.size
        with screening.screened_by(bounds):
            _refuse_unseen_ids(snapshot, arguments)
            result = function(snapshot, **arguments)
        if isinstance(snapshot, Transaction):
            for event in map(snapshot.event, range(size + 1, snapshot.size + 1)):
                _require_own(bounds, snapshot, event, is_placed=bool(arguments.get("parent")))
        return result

    return call


def _refuse_unseen_ids(snapshot: Snapshot, arguments: dict[str, Any]) -> None:
    named = [value for name, value in arguments.items() if name not in _FREE_TEXT]
    for record_id in filter(is_record_id, leaves(named)):
        event = snapshot.by_id(record_id)
        # An erased record has only its header's scope to say whose it was.
        if not (isinstance(event.body, Scoped) or names.in_sight(snapshot.db, [event.seq])):
            raise no_record(record_id)


def _require_own(
    bounds: Bounds, transaction: Transaction, event: Event, *, is_placed: bool
) -> None:
    def owns(one: Event) -> bool:
        return isinstance(one.body, Scoped) and bounds.owns(one.body)

    body = event.body
    # A reinforcement has no scope, and belongs to the records that it names.
    is_own = owns(event) or isinstance(body, ReinforcementBody)
    # An observation on a shared entity is seen only from its own scope.
    is_detail = isinstance(body, Scoped) and body.TRAITS.role == "detail"
    changed = [
        transaction.event(seq)
        for link, seqs in event.header.all_links().items()
        if link not in _MENTIONS and not (is_detail and link == "about")
        for seq in seqs
    ]
    # A to-do lists its subtasks, which name it by key and not by a link.
    if is_placed and isinstance(body, TodoBody) and body.parent:
        changed += map(transaction.event, todos.with_key(transaction.db, body.parent))
    if not (is_own and all(one.body is None or owns(one) for one in changed)):
        raise OutOfScope(
            f"That would change what is shared beyond {bounds}, so nothing was written. "
            "Record a value of your own instead: it takes the shared one's place for you."
        )
