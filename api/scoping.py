"""Confining a caller to a user, project, agent or run. Every surface's calls pass through here.

1. Only the operations listed here run at all.
2. Their scope arguments are fixed, and the id of a record out of sight is like an unknown one.
3. While one runs, the lowest reads leave out what is out of sight (`bounds.screen`).
4. What it wrote is undone unless all of it is the caller's own.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from . import scoped_stores
from .ledger.base import bounds as screening
from .ledger.base import caller
from .ledger.base.bounds import Bounds
from .ledger.base.errors import InvalidInput, OutOfScope
from .ledger.base.values import leaves
from .ledger.event import Event, is_record_id
from .ledger.kinds.base import Scoped
from .ledger.kinds.reinforcement import ReinforcementBody
from .ledger.kinds.todos import TodoBody
from .ledger.snapshot import Snapshot, no_record
from .ledger.store import Store
from .ledger.transaction import Transaction
from .memory.core.arguments import Name
from .memory.core.operation import Operation
from .projections.tables import names, todos

# Before adding one, see that tests/api/test_scoping.py reaches all that it can answer.
_SAFE = frozenset(
    """
    record_turn record_fact record_facts current history record_summary remember memories
    retract temporal versions explain evidence content impact record_shown
    recall context coverage reinforce consolidation
    record_decision record_attempt update_decision review decisions decision_history attempts
    record_todo update_todo todos record_todo_list record_reminder reminders
    record_entity retract_entity merge link unlink confirm entities observations
    neighbors traverse path graph worklist
    list_episodes events diff audit audit_summary dismiss erase batch
    """.split()  # noqa: SIM905
)
# An id in one of these is the caller's own text, and names nothing.
_FREE_TEXT = frozenset(
    {"text", "reply", "value", "facts", "query", "metadata", "properties", "sources", "notes"}
)
_SELECTORS = ("ids", "key", "text", "episode", *Bounds._fields)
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
        raise _beyond(bounds, operation)
    wide = ["all_projects"] if bounds.project is not None else []
    if bounds != Bounds(bounds.project):
        wide.append("all_scopes")
    for name in wide:
        if arguments.get(name):
            raise OutOfScope(f"`{name}` reaches beyond {bounds}. Leave it out.")
    if operation.name == "erase" and all(arguments.get(one) is None for one in _SELECTORS):
        # The scope is itself a selector, so filling it in would erase all of it.
        raise InvalidInput(f"Say what to erase. To erase everything, name {bounds} again.")
    return _fixed(bounds, arguments) if "project" in operation.parameters else arguments


def _fixed(bounds: Bounds, arguments: dict[str, Any]) -> dict[str, Any]:
    for field, name in bounds.fixed().items():
        if arguments.get(field) not in (None, name):
            raise OutOfScope(f"Only {bounds} can be reached from here. Leave `{field}` out.")
    return arguments | bounds.fixed()


def screened(bounds: Bounds, operation: Operation) -> Callable[..., Any]:
    """The operation's function, kept to the bounds."""
    if operation.runs_on is not Store:
        return partial(_on_snapshot, bounds, operation.function)
    return partial(_on_store, bounds, operation)


def _on_store(bounds: Bounds, operation: Operation, store: Store, /, **arguments: Any) -> Any:
    function = operation.function
    match operation.name:
        case "audit":
            return scoped_stores.audit(bounds, function, store, **arguments)
        case "audit_summary":
            return function(store, **arguments)
        case "erase":
            with store.read() as snapshot:
                with screening.screened_by(bounds):
                    _refuse_unseen_ids(snapshot, arguments)
                named = (snapshot.by_id(one).body for one in {*(arguments["ids"] or ())})
                if any(isinstance(body, Scoped) and not bounds.owns(body) for body in named):
                    raise _shared(bounds)
            return scoped_stores.erase(bounds, function, store, **arguments)
        case "dismiss":
            with store.write() as transaction:
                about = arguments["finding"].partition(":")[2]
                dismiss = partial(function, store, **arguments)
                return _on_snapshot(bounds, lambda _, id: dismiss(), transaction, id=about)
        case "batch":
            with caller.acting_as(caller.current()._replace(within=bounds)):
                return function(store, **arguments)
    raise _beyond(bounds, operation)


def _on_snapshot(
    bounds: Bounds, function: Callable[..., Any], snapshot: Snapshot, /, **arguments: Any
) -> Any:
    """A transaction must undo the writes if this raises."""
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


def _refuse_unseen_ids(snapshot: Snapshot, arguments: dict[str, Any]) -> None:
    named = [value for name, value in arguments.items() if name not in _FREE_TEXT]
    # New facts cite records. The `facts` of a review are values by key.
    if isinstance(facts := arguments.get("facts"), list | tuple):
        named += [fact.get("evidence", ()) for fact in facts]
    for record_id in filter(is_record_id, dict.fromkeys(leaves(named))):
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
        raise _shared(bounds)


def _shared(bounds: Bounds) -> OutOfScope:
    return OutOfScope(
        f"That would change what is shared beyond {bounds}, so nothing was done. "
        "You can cite a shared record, or record a value of your own under its key."
    )


def _beyond(bounds: Bounds, operation: Operation) -> OutOfScope:
    return OutOfScope(f"`{operation.name}` reaches beyond {bounds}, so it is not offered here.")
