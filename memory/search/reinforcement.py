"""Reinforcement: telling the memory which of its records helped."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ...ledger.base import caller, clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event, links_of
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.reinforcement import ReinforcementBody
from ...ledger.transaction import Transaction
from ...projections.state.standing import moment_of
from ...projections.tables import uses
from ...projections.tables.strength import Tier, strength_at
from ..core import writing
from ..core.arguments import IdempotencyKey, Name, Time, doc
from ..core.operation import operation
from ..core.results import Result

_MOST_IDS = 100


class Reinforced(Result, frozen=True, kw_only=True):
    """`strength` runs from -1, always misleading, to 1."""

    id: str
    strength: float
    tier: Tier


class Reinforcement(Result, frozen=True, kw_only=True):
    """The event, and where it leaves each of its records."""

    id: str
    helpful: bool
    records: list[Reinforced]


@operation("write", workflow=True)
def reinforce(
    transaction: Transaction,
    *,
    ids: Annotated[
        Sequence[Name],
        Meta(min_length=1, max_length=_MOST_IDS, description="The records that were used, by id."),
    ],
    helpful: Annotated[bool, doc("Whether they helped. False means that they misled.")] = True,
    at: Annotated[Time | None, doc("When they were used (ISO 8601). Default: now.")] = None,
    idempotency_key: IdempotencyKey = None,
) -> Reinforcement:
    """Report that recalled records helped, or misled, so that they rank higher or lower next time.

    Call it after answering, with the records that the answer used. Records reported together are
    then recalled together. It changes rank only.
    """
    start = clock.parse_optional("at", at)
    if start is not None and start > transaction.now + clock.DAY:
        raise InvalidInput("`at` is in the future. Report a use after it has happened.")
    token = caller.current().token
    body = ReinforcementBody(
        used=[*dict.fromkeys(ids)], helpful=helpful, token_id=token.id if token else None
    )
    origin = writing.idempotency_origin(transaction, idempotency_key)
    event = writing.find_origin(transaction, origin) if origin else None
    if event is None:
        event = _append(transaction, body, start, origin)
    elif (event.header.kind, event.header.valid_from, event.body or body) != (
        body.KIND,
        start,
        body,
    ):
        raise writing.reused_key(event)
    moment, records = moment_of(transaction), []
    for record_id, seq in zip(body.used, links_of(body)["used"], strict=True):
        now = strength_at(uses.of_record(transaction.db, seq, moment), moment.at)
        records.append(Reinforced(id=record_id, strength=round(now.value, 4), tier=now.tier))
    return Reinforcement(id=event.id, helpful=helpful, records=records)


def reinforce_recalled(transaction: Transaction, ids: Sequence[str]) -> None:
    """For a server that reinforces on its own. Nobody said that these helped, so it gives way.

    It leaves out what was reported as misleading, and counts the same records once a day.
    """
    db, moment = transaction.db, moment_of(transaction)
    surviving = [one for one in map(transaction.by_id, ids) if one.body is not None]
    history = {one.id: uses.of_record(db, one.seq, moment) for one in surviving}
    used = [one for one, its in history.items() if strength_at(its, moment.at).value >= 0]
    if len(used) < 2:
        return
    lately = [{seq for at, seq, _ in history[one] if at > moment.at - clock.DAY} for one in used]
    if not set.intersection(*lately):
        _append(transaction, ReinforcementBody(used=used), None, None)


def _append(
    transaction: Transaction, body: ReinforcementBody, start: int | None, origin: str | None
) -> Event:
    for record_id in body.used:
        event, record = writing.surviving(transaction, record_id, Scoped)
        if record.search_text() is None:
            raise InvalidInput(
                f"{record_id} is a {event.header.kind}, which recall never returns. "
                "Pass the ids of hits."
            )
    return transaction.append(body, valid_from=start, links=links_of(body), origin=origin)
