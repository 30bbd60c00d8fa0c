"""The erasures that were made, each with what its receipt says."""

from datetime import datetime

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.control import ErasureBody
from ...ledger.remembered import original_of
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import moment_of
from ..core.arguments import KnownAt, Limit, Offset
from ..core.operation import operation
from ..core.results import Page, Result, page
from ..history.inventory import note_of
from ..proofs import receipt
from ..proofs.receipt import ProvedErasure


class PastErasure(Result, frozen=True, kw_only=True):
    """`receipt` is null until the erased bytes have been checked gone.

    `outstanding` counts the records that the request reached and did not erase, as under a hold.
    One that a restore repeated keeps its first date, and `carried_from` is its first id.
    """

    id: str
    erased_at: datetime
    counts: dict[str, int]
    outstanding: int
    reason: str | None
    actor: str | None
    receipt: ProvedErasure | None
    carried_from: str | None = None
    token_id: str | None = None


@operation("read")
def erasures(
    snapshot: Snapshot, *, known_at: KnownAt = None, limit: Limit = 20, offset: Offset = 0
) -> Page[PastErasure]:
    """List the erasures, newest first, each with what its receipt says.

    Call it to find an erasure. `prove` with its id gives the receipt as a file that others can
    check, and `tombstones` lists the erased records one by one.
    """
    known = moment_of(snapshot, known_at=known_at).known
    made = [one for one in snapshot.controls.of_kind(ErasureBody) if one[0].seq <= known]
    shown = made[::-1][offset : offset + limit]
    return page([_described(snapshot, *one) for one in shown], len(made), offset)


def _described(snapshot: Snapshot, event: Event, body: ErasureBody) -> PastErasure:
    note, proved = note_of(snapshot, event.header), None
    if event.seq not in snapshot.controls.unfinished:
        # The events that its proof holds, with a body only where the proof shows one.
        events = {}
        for seq, shows_body in receipt.events_for(snapshot, event).items():
            held = snapshot.event(seq)
            events[seq] = held if shows_body else Event(held.header, held.hash, None)
        proved = receipt.read(events, event)
    return PastErasure(
        id=event.id,
        erased_at=clock.to_datetime(original_of(event).at),
        counts=body.counts,
        outstanding=len(event.header.linked("outstanding")),
        reason=proved.reason if proved else note.reason,
        actor=proved.actor if proved else note.actor,
        token_id=note.token_id,
        receipt=proved,
        carried_from=body.carried_from.id if body.carried_from else None,
    )
