"""The `erase` operation."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec.structs import replace

from ...ledger import clock
from ...ledger.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...projections.mentions import mentioning
from ..arguments import Actor, Name, Text, doc
from ..operation import operation
from ..results import Result
from ..writing import refuse_in_batch
from . import completion
from .destruction import destroy
from .lineage import Cause, still_citing, trace
from .selection import Selectors, select
from .values import erased_values, refuse_quotation


class ErasedRecord(Result, frozen=True, kw_only=True):
    id: str
    kind: str
    cause: Cause


class Receipt(Result, frozen=True, kw_only=True):
    """Issued once the bytes are checked gone. It holds no erased content."""

    erasure_id: str
    completion_id: str
    completed_at: datetime
    checked: Sequence[str]
    checkpoint: str


class Erasure(Result, frozen=True, kw_only=True):
    """`still_citing` and `mentions` are records that survive it."""

    status: Literal["preview", "nothing_to_erase", "unfinished", "finished"]
    id: str | None = None
    total: int
    counts: dict[str, int]
    items: list[ErasedRecord]
    already_erased: list[str]
    still_citing: list[str]
    mentions: list[str]
    in_other_projects: int
    unfinished_because: str | None = None
    receipt: Receipt | None = None


@operation("destroy", workflow=True)
def erase(
    store: Store,
    *,
    ids: Annotated[Sequence[Name] | None, doc("These records.")] = None,
    key: Annotated[Name | None, doc("Every version of this key.")] = None,
    text: Annotated[Text | None, doc("Records that hold these whole words in any field.")] = None,
    episode: Annotated[Name | None, doc("This episode's records.")] = None,
    project: Annotated[
        Name | None, doc('This project. Default: "default", or any for `ids`.')
    ] = None,
    user: Annotated[Name | None, doc("This user's records.")] = None,
    agent: Annotated[Name | None, doc("This agent's records.")] = None,
    run: Annotated[Name | None, doc("This run's records.")] = None,
    all_projects: Annotated[bool, doc("Select in every project.")] = False,
    reason: Annotated[Name | None, doc("A case reference. It is kept, so quote nothing.")] = None,
    actor: Actor = None,
    dry_run: Annotated[bool, doc("Only show what would be erased.")] = False,
) -> Erasure:
    """Destroy records for good, with what was drawn from them. Selectors combine with AND.

    Call it only when content must not exist, and preview it with `dry_run` first. For something
    that is merely no longer true, use `retract`.
    """
    selectors = Selectors(
        ids=ids,
        key=key,
        text=text,
        episode=episode,
        project=project,
        user=user,
        agent=agent,
        run=run,
    )
    note = NoteBody(actor=actor, reason=reason)
    if ids is not None and not ids:
        raise InvalidInput("`ids` is empty. Name at least one record, or leave it out.")
    refuse_in_batch(store, "erase")
    if dry_run:
        with store.read() as snapshot:
            return _plan(snapshot, selectors, all_projects, note)[0]
    with store.write() as transaction:
        plan, targets, mentions = _plan(transaction, selectors, all_projects, note)
        if targets:
            used = selectors.used()
            erasure: Event | None
            erasure = destroy(transaction, targets, selectors=used, note=note, mentions=mentions)
        else:
            erasure = _unfinished_erasure_of(transaction, plan.already_erased)
    obstacle = completion.finish(store)
    if erasure is None:
        return replace(plan, status="nothing_to_erase")
    with store.read() as snapshot:
        if receipt := receipt_for(snapshot, erasure):
            return replace(plan, status="finished", id=erasure.id, receipt=receipt)
    because = f"The records can no longer be read, but {obstacle}. The next write finishes it."
    return replace(plan, status="unfinished", id=erasure.id, unfinished_because=because)


def receipt_for(snapshot: Snapshot, erasure: Event) -> Receipt | None:
    done = snapshot.controls.completions.get(erasure.seq)
    if done is None:
        return None
    return Receipt(
        erasure_id=erasure.id,
        completion_id=done.id,
        completed_at=clock.to_datetime(done.header.recorded_at),
        checked=getattr(done.body, "checked", ()),
        checkpoint=snapshot.head.checkpoint.note,
    )


def _unfinished_erasure_of(snapshot: Snapshot, erased_ids: list[str]) -> Event | None:
    """Asking again for what is half erased finishes that erasure."""
    controls = snapshot.controls
    erasures = (controls.erased[snapshot.by_id(one).seq] for one in erased_ids)
    return next((controls.unfinished[seq] for seq in erasures if seq in controls.unfinished), None)


def _plan(
    snapshot: Snapshot, selectors: Selectors, all_projects: bool, note: NoteBody
) -> tuple[Erasure, list[Event], list[int]]:
    selected = select(snapshot, selectors, all_projects=all_projects)
    lineage = trace(snapshot, selected.events)
    values = erased_values(lineage, [selectors.text] if selectors.text else [])
    refuse_quotation(note, lineage, values)
    targets = [lineage.events[seq] for seq in sorted(lineage.events)]
    mentions = list(mentioning(snapshot, values, lineage.events)) if targets else []
    preview = Erasure(
        status="preview",
        total=len(targets),
        counts=dict(Counter(event.header.kind for event in targets)),
        items=[
            ErasedRecord(id=t.id, kind=t.header.kind, cause=lineage.causes[t.seq]) for t in targets
        ],
        already_erased=selected.already_erased,
        still_citing=[event.id for event in still_citing(snapshot, lineage)],
        mentions=[event.id for event in mentions],
        in_other_projects=selected.in_other_projects,
    )
    return preview, targets, [event.seq for event in mentions]
