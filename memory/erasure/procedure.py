"""One erasure from its preview to its receipt, however its records were chosen."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Literal, TypeVar

from msgspec.structs import replace

from ...ledger import scrubbing
from ...ledger.base.errors import NotFound
from ...ledger.event import Event, seq_of
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import dropped_spans
from ...ledger.scan import Rehearsal
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ..core.arguments import Name, doc
from ..core.results import Result
from . import completion
from .destruction import destroy
from .lineage import Cause, still_citing
from .plan import Outstanding, Plan
from .receipt import Receipt, receipt_for

DryRun = Annotated[bool, doc("Only show what would be erased.")]
Previewed = Annotated[
    Sequence[Name] | None, doc("The ids that a preview listed. No other record is erased.")
]
CaseReference = Annotated[Name | None, doc("A case reference. It is kept, so quote nothing.")]


class ErasedRecord(Result, frozen=True, kw_only=True):
    id: str
    kind: str
    cause: Cause


class Erasure(Result, frozen=True, kw_only=True):
    """`outstanding`, `still_citing` and `mentions` are records that survive it.

    The status is `blocked` when records match and all of them are outstanding.
    """

    status: Literal["preview", "nothing_to_erase", "blocked", "unfinished", "finished"]
    id: str | None = None
    total: int
    counts: dict[str, int]
    items: list[ErasedRecord]
    already_erased: list[str]
    outstanding: list[Outstanding]
    still_citing: list[str]
    mentions: list[str]
    in_other_projects: int
    unfinished_because: str | None = None
    receipt: Receipt | None = None


E = TypeVar("E", bound=Erasure)
Prepare = Callable[[Snapshot], tuple[Plan, Erasure]]
# A smaller ledger is searched in less time than a writer would notice.
_REHEARSE_FROM_EVENTS = 5_000


def preview_of(
    snapshot: Snapshot,
    plan: Plan,
    *,
    mentions: Sequence[Event] = (),
    already_erased: Sequence[str] = (),
    in_other_projects: int = 0,
) -> Erasure:
    targets, causes = plan.lineage.in_order(), plan.lineage.causes
    return Erasure(
        status="preview",
        total=len(targets),
        counts=dict(Counter(event.header.kind for event in targets)),
        items=[ErasedRecord(id=t.id, kind=t.header.kind, cause=causes[t.seq]) for t in targets],
        already_erased=list(already_erased),
        outstanding=list(plan.outstanding.values()),
        still_citing=[event.id for event in still_citing(snapshot, plan.lineage)],
        mentions=[event.id for event in mentions],
        in_other_projects=in_other_projects,
    )


def carry_out(
    store: Store,
    prepare: Prepare,
    *,
    selectors: tuple[str, ...],
    note: NoteBody,
    dry_run: bool,
    rehearse: bool = False,
) -> Erasure:
    """`prepare` runs under the write lock, so nothing comes between it and the erasure.

    If it searches through `ledger/scan.py`, a rehearsal does the long part while others write.
    """
    if dry_run:
        with store.read() as snapshot:
            return prepare(snapshot)[1]
    with store.lock, scrubbing.turn(store, wait=True):
        rehearsal = _rehearsed(store, prepare) if rehearse and not store.read_only else None
        return concluded(store, *_first_step(store, prepare, rehearsal, selectors, note))


def _rehearsed(store: Store, prepare: Prepare) -> Rehearsal | None:
    with store.read() as snapshot:
        if snapshot.size < _REHEARSE_FROM_EVENTS:
            return None
        rehearsal = Rehearsal(snapshot)
        # A replica's read can be behind its write, and so lack a record that was named.
        with suppress(NotFound):
            prepare(snapshot)
        return rehearsal


def _first_step(
    store: Store,
    prepare: Prepare,
    rehearsal: Rehearsal | None,
    selectors: tuple[str, ...],
    note: NoteBody,
) -> tuple[Event | None, Erasure]:
    with store.write() as transaction:
        if rehearsal:
            rehearsal.hand_to(transaction)
        plan, preview = prepare(transaction)
        erasure: Event | None
        if preview.total:
            erasure = destroy(
                transaction,
                plan.lineage.in_order(),
                selectors=selectors,
                note=note,
                mentions=[seq_of(one) for one in preview.mentions],
                outstanding=list(plan.outstanding),
            )
        else:
            erasure = _unfinished_erasure_of(transaction, preview.already_erased)
            if not preview.outstanding and _may_reach_dropped_records(transaction, selectors):
                destroy(transaction, [], selectors=selectors, note=note)
    return erasure, preview


def concluded(store: Store, erasure: Event | None, preview: E) -> E:
    """The second step, and the result with its status and receipt."""
    obstacle = completion.finish(store)
    if erasure is None:
        return replace(preview, status="blocked" if preview.outstanding else "nothing_to_erase")
    with store.read() as snapshot:
        if receipt := receipt_for(snapshot, erasure):
            return replace(preview, status="finished", id=erasure.id, receipt=receipt)
    because = f"The records can no longer be read, but {obstacle}. The next write finishes it."
    return replace(preview, status="unfinished", id=erasure.id, unfinished_because=because)


def _may_reach_dropped_records(snapshot: Snapshot, selectors: tuple[str, ...]) -> bool:
    """Such a request is recorded though it erases nothing, so that a later restore heeds it."""
    is_by_name = not {"ids", "retention"}.intersection(selectors)
    return is_by_name and bool(dropped_spans(snapshot.controls, snapshot.event))


def _unfinished_erasure_of(snapshot: Snapshot, erased_ids: list[str]) -> Event | None:
    """Asking again for what is half erased finishes that erasure."""
    controls = snapshot.controls
    erasures = (controls.erased[snapshot.by_id(one).seq] for one in erased_ids)
    return next((controls.unfinished[seq] for seq in erasures if seq in controls.unfinished), None)
