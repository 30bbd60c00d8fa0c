"""Recording what an agent was shown."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from msgspec import Meta

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.showings import ShownBody
from ...ledger.transaction import Transaction
from ...projections.state.standing import LIVE
from ..core import writing
from ..core.arguments import Actor, IdempotencyKey, InScope, Name, doc
from ..core.operation import operation
from ..core.results import Record, as_record, shows

MOST_IDS = 10_000


@shows(ShownBody)
class Showing(Record, frozen=True, kw_only=True):
    """`valid_from` is when they were shown. `read` names the operation, if a server recorded it."""

    ids: Sequence[str] = ()
    afresh: bool = False
    read: str | None = None


@operation("write")
def record_shown(
    transaction: Transaction,
    *,
    ids: Annotated[
        Sequence[Name], Meta(max_length=MOST_IDS, description="The records that it was shown.")
    ],
    episode: Annotated[Name | None, doc("The conversation that they were shown in.")] = None,
    afresh: Annotated[
        bool, doc("The conversation was just compacted or cleared, and lost what it had.")
    ] = False,
    actor: Actor = None,
    idempotency_key: IdempotencyKey = None,
    **scope: Unpack[InScope],
) -> Showing:
    """Record which records an agent was shown, by id only, in the scope that it read in.

    Call it with the `ids` of a context, or of the hits that went into a prompt. `explain` then
    tells what a decision's maker saw from what was merely on record.
    """
    if afresh and episode is None:
        raise InvalidInput("`afresh` is about one conversation. Give its `episode`.")
    body = ShownBody(
        ids=[*dict.fromkeys(ids)], episode=episode, afresh=afresh, actor=actor, **scope
    )
    for record_id in body.ids:
        # One that was erased since was still shown.
        transaction.by_id(record_id)
    origin = writing.idempotency_origin(transaction, idempotency_key)
    return as_record(Showing, writing.write(transaction, body, origin=origin), LIVE)
