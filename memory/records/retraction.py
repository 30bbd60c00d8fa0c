"""Retraction: a record is no longer true, and history keeps it."""

from typing import Annotated, Unpack

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import AboutBody, RetractionBody
from ...ledger.transaction import Transaction
from ...projections.state.standing import moment_of
from ...projections.tables import records
from ..core import writing
from ..core.arguments import IdempotencyKey, Provenance, RecordId, Text, Time, doc
from ..core.operation import operation
from ..core.results import Record, describe
from ..todos.removal import retract_with_parts, version_to_retract
from .facts import describe_checked


@operation("write", workflow=True)
def retract(
    transaction: Transaction,
    *,
    id: RecordId,
    reason: Annotated[Text | None, doc("Why it is no longer true.")] = None,
    at: Annotated[Time | None, doc("When it stopped being true (ISO 8601). Default: now.")] = None,
    idempotency_key: IdempotencyKey = None,
    **provenance: Unpack[Provenance],
) -> Record:
    """Mark a record as no longer true, and return it. History keeps it; no older value comes back.

    Call it when something stops being true and nothing replaces it. To change a value, record the
    new one. To destroy content, use `erase`. It also dismisses a reminder, and deletes a to-do with
    its subtasks.
    """
    start = clock.parse_optional("at", at)
    origin = writing.idempotency_origin(transaction, idempotency_key)
    is_retry = origin is not None and writing.find_origin(transaction, origin) is not None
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
        retract_with_parts(transaction, event, start, dict(provenance))
    return describe_checked(transaction, event, moment_of(transaction))
