"""Retraction: a record is no longer true, and history keeps it."""

from typing import Annotated, Any, Unpack

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.event import Event
from ...ledger.kinds.base import DEFAULT_PROJECT, Scope, Scoped
from ...ledger.kinds.records import AboutBody, FactBody, MemoryBody, RetractionBody
from ...ledger.transaction import Transaction
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import records
from ...projections.tables.names import ScopeFilter
from ..core import writing
from ..core.arguments import IdempotencyKey, Name, Recording, Text, Time, doc
from ..core.operation import operation
from ..core.results import Record, describe
from ..todos.removal import retract_with_parts, version_to_retract
from .facts import describe_checked


@operation("write", workflow=True)
def retract(
    transaction: Transaction,
    *,
    id: Annotated[Name | None, doc("The id of a record.")] = None,
    key: Annotated[
        Name | None, doc("Or the key of a fact or memory in exactly this scope.")
    ] = None,
    reason: Annotated[Text | None, doc("Why it is no longer true.")] = None,
    at: Annotated[Time | None, doc("When it stopped being true (ISO 8601). Default: now.")] = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Record:
    """Mark a record as no longer true, and return it. History keeps it; no older value comes back.

    Call it when something stops being true and nothing replaces it. To change a value, record the
    new one. To destroy content, use `erase`. It also dismisses a reminder, and deletes a to-do with
    its subtasks.
    """
    start = clock.parse_optional("at", at)
    origin = writing.idempotency_origin(transaction, idempotency_key)
    first = None if origin is None else writing.find_origin(transaction, origin)
    is_retry = first is not None
    provenance: dict[str, Any] = dict(recording)
    scope = Scope(
        provenance.pop("project", DEFAULT_PROJECT),
        *(provenance.pop(name, None) for name in ("user", "agent", "run")),
    )
    if key is not None and id is None:
        id = _holder(transaction, scope, key, first)
    elif id is None or key is not None:
        raise InvalidInput("Give the `id` of the record to retract, or its `key`, but not both.")
    if is_retry and (erased := transaction.by_id(id)).body is None:
        return describe(transaction, erased)
    id = version_to_retract(transaction, id)
    event, target = writing.surviving(transaction, id, Scoped)
    if isinstance(target, AboutBody):
        raise InvalidInput(
            f"{id} is a {target.KIND}, which says what happened and cannot be retracted. "
            "Record the new state instead."
        )
    earlier = records.first_retraction(transaction.db, event.seq, transaction.size)
    if is_retry or earlier is None or earlier[1] > (transaction.now if start is None else start):
        body = RetractionBody(about=id, reason=reason, **writing.scope_of(target), **provenance)
        writing.write(transaction, body, valid_from=at, origin=origin)
        retract_with_parts(transaction, event, start, provenance)
    return describe_checked(transaction, event, moment_of(transaction))


def _holder(transaction: Transaction, scope: Scope, key: str, first_try: Event | None) -> str:
    """The id of the one record that has the key. A retry means the record that it meant before."""
    if first_try is not None:
        for meant in map(transaction.event, first_try.header.linked("about")):
            if meant.body is None or getattr(meant.body, "key", None) == key:
                return meant.id
        raise writing.reused_key(first_try)
    scopes = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True)
    view = View(transaction, scopes, moment_of(transaction))
    seqs = records.find(transaction.db, view.holding(FactBody.KIND, MemoryBody.KIND, key=key))
    seen = [view.load_live(seq, Scoped) for seq in seqs]
    own = [event.id for event, body in seen if body.scope() == scope]
    if len(own) > 1:
        raise InvalidInput(f"{' and '.join(own)} both have that key. Give the `id` of one.")
    if not own:
        shared = f" {seen[0][0].id} has, but it is shared from a broader scope." if seen else ""
        raise NotFound(f"No current fact or memory in this scope has the key {key!r}.{shared}")
    return own[0]
