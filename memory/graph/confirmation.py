"""Confirming that a record is still true."""

from collections.abc import Sequence
from typing import Annotated

from ...ledger.base import clock
from ...ledger.base.errors import Conflict, InvalidInput
from ...ledger.kinds.base import Scoped, SourceClass
from ...ledger.kinds.graph import ConfirmationBody
from ...ledger.kinds.records import AboutBody
from ...ledger.transaction import Transaction
from ...projections.state.standing import LIVE, moment_of, standing_of
from ...projections.tables.trust import trust_of
from ..core import writing
from ..core.arguments import Actor, IdempotencyKey, Name, RecordId, Text, Time, doc
from ..core.operation import operation
from ..core.results import as_record
from .results import Confirmation


@operation("write")
def confirm(
    transaction: Transaction,
    *,
    id: RecordId,
    note: Annotated[Text | None, doc("How it was checked.")] = None,
    at: Annotated[Time | None, doc("When it was checked (ISO 8601). Default: now.")] = None,
    actor: Actor = None,
    source_class: Annotated[SourceClass, doc("How it is known to be true.")] = "agent_claimed",
    evidence: Annotated[Sequence[Name], doc("Ids of the records that show it.")] = (),
    sources: Annotated[Sequence[Name], doc("Outside references, such as a URL.")] = (),
    idempotency_key: IdempotencyKey = None,
) -> Confirmation:
    """Record that something is still true. Its trust goes back to its confidence.

    Call it after you have checked a stale record. It ends a conflict only if `source_class` is at
    least that of the contradicted fact.
    """
    origin = writing.idempotency_origin(transaction, idempotency_key)
    earlier = None if origin is None else writing.find_origin(transaction, origin)
    if earlier is not None and earlier.body is None:
        standing = standing_of(transaction, earlier.header, moment_of(transaction))
        return as_record(Confirmation, earlier, standing)
    target, held = writing.surviving(transaction, id, Scoped)
    if isinstance(held, AboutBody):
        raise InvalidInput(f"{id} is a {held.KIND}. Confirm the record that it is about instead.")
    if (clock.parse_optional("at", at) or 0) > transaction.now:
        raise InvalidInput("`at` is in the future. Give the time when the record was checked.")
    standing = standing_of(transaction, target.header, moment_of(transaction, as_of=at))
    if earlier is None and standing.ended_at is not None:
        raise Conflict(f"{id} is {standing.state}. If it is true again, record it anew.")
    body = ConfirmationBody(
        about=id,
        note=note,
        actor=actor,
        source_class=source_class,
        evidence=[*evidence],
        sources=[*sources],
        **writing.scope_of(held),
    )
    event = writing.write(transaction, body, valid_from=at, origin=origin)
    trust = trust_of(transaction, target, moment_of(transaction))
    confirmed_at = clock.to_datetime(event.header.start)
    return as_record(Confirmation, event, LIVE, trust=trust.value, confirmed_at=confirmed_at)
