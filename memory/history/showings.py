"""Recording what an agent was shown, and saying when a record was."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Annotated, Unpack

from msgspec import Meta

from ...ledger import lookups
from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput, misplaced
from ...ledger.event import seq_of
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.standing import LIVE
from ...projections.tables import names
from ..core import writing
from ..core.arguments import Actor, IdempotencyKey, InScope, Name, doc
from ..core.operation import operation
from ..core.results import Record, Result, as_record, shows

_MOST_IDS = 10_000


@shows(ShownBody)
class Showing(Record, frozen=True, kw_only=True):
    """`valid_from` is when they were shown. `read` names the operation, if a server recorded it."""

    ids: Sequence[str] = ()
    afresh: bool = False
    read: str | None = None


class TimesShown(Result, frozen=True, kw_only=True):
    """How often agents were shown a record. `last_showing` is the id of the latest such event."""

    times: int
    first_at: datetime
    last_at: datetime
    last_showing: str


@operation("write")
def record_shown(
    transaction: Transaction,
    *,
    ids: Annotated[
        Sequence[Name], Meta(max_length=_MOST_IDS, description="The records that it was shown.")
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


def times_shown(snapshot: Snapshot, ids: Collection[str], known: int) -> dict[str, TimesShown]:
    """For those of the records that the first `known` events say were shown, in any form."""
    forms = {one: [one, *_earlier_ids(snapshot, one)] for one in ids}
    every = {form for its in forms.values() for form in its}
    listing = lookups.listing(
        snapshot.db, "shown", every, known, names.scopes_in_sight(snapshot.db)
    )
    found = {}
    for record_id, its in forms.items():
        if not (listed := [listing[one] for one in its if one in listing]):
            continue
        ends = [snapshot.event(seq) for _, *seqs in listed for seq in seqs]
        for event in ends:
            if not (isinstance(event.body, ShownBody) and {*its}.intersection(event.body.ids)):
                raise misplaced(event.id)
        first, *_, last = sorted(ends, key=lambda one: one.header.start)
        found[record_id] = TimesShown(
            times=sum(times for times, _, _ in listed),
            first_at=clock.to_datetime(first.header.start),
            last_at=clock.to_datetime(last.header.start),
            last_showing=last.id,
        )
    return found


def _earlier_ids(snapshot: Snapshot, record_id: str) -> list[str]:
    """Those that it had before it was redacted."""
    _, *earlier = snapshot.controls.erasures.forms(seq_of(record_id))
    return [snapshot.header(seq).id for seq in earlier]
