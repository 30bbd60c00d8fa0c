"""The erasure receipt: which events its proof needs, and what they establish.

The proof holds the control events up to the completion. Each links to the one before it, so no
backup, export or import can be left out of a receipt unnoticed. Only other erasures are passed
over, where a completion's recap says that nothing else lies between.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import Conflict
from ...ledger.event import Event
from ...ledger.kinds.backups import DestructionBody
from ...ledger.kinds.control import CompletionBody, ErasureBody
from ...ledger.kinds.records import NoteBody
from ...ledger.kinds.replicas import ReplicaBody
from ...ledger.remembered import original_of
from ...ledger.scan import proved_links_to
from ...ledger.snapshot import Snapshot, control_before
from ..core.results import Result
from .proof import refusal
from .receipt_replicas import SHORT_ID, ReplicaState, later_news, states_in

# A restore names the backup that it read, and the copies recorded by the events that it dropped.
COPY_KINDS = ("backup", "export", "import", "restore")
# Erasures of these sorts do not search the other records for what they erased.
_NOT_SEARCHING = frozenset({"retention", "reapplied", "redaction"})


class Copy(Result, frozen=True, kw_only=True):
    """A file that may still hold erased content. `path` is null if it is unknown or was erased.

    With `destroyed_at`, its destruction was recorded then.
    """

    id: str
    kind: str
    recorded_at: datetime
    path: str | None = None
    destroyed_at: datetime | None = None


class ProvedErasure(Result, frozen=True, kw_only=True):
    """`remaining` are the records that held an erased value and were not erased with it.

    `still_citing` cite an erased record and were not erased with it. `outstanding` counts the
    records that it selected but had to leave. `note_withheld` means that the reference and the
    operator were themselves erased, or hold an erased value. Unless `others_searched`, an empty
    `remaining` says nothing. `erased_since` held an erased value, until a later erasure took them.

    In a shared ledger, `checked` is true of the replica `completed_by`, and `replicas` says how
    each one stood when the proof was made.
    """

    id: str
    completion_id: str
    erased_at: datetime
    completed_at: datetime
    total: int
    counts: dict[str, int]
    selectors: Sequence[str]
    checked: Sequence[str]
    reason: str | None
    actor: str | None
    note_withheld: bool
    remaining: list[str]
    still_citing: list[str]
    outstanding: int
    copies: list[Copy]
    completed_by: str | None = None
    replicas: list[ReplicaState] = []
    others_searched: bool = True
    erased_since: Sequence[str] = ()
    token_id: str | None = None


def events_for(snapshot: Snapshot, erasure: Event) -> dict[int, bool]:
    """The seqs that the receipt proves, each with whether it shows the body."""
    controls = snapshot.controls
    completion = snapshot.completion_of(erasure.seq)
    if completion is None:
        raise Conflict(
            f"Erasure {erasure.id} is unfinished, so it has no receipt yet. Close whatever is "
            "still reading the ledger; the next write finishes it."
        )
    earlier = list(_controls_before(completion, snapshot.event))
    mentions = erasure.header.linked("mentions")
    citing = [
        seq
        for _, link_type, seq in proved_links_to(snapshot, erasure.header.linked("erases"))
        if link_type == "cites" and seq not in controls.erased
    ]
    shown = dict.fromkeys([*(event.seq for event in earlier), *mentions, *citing], False)
    shown.update((one.seq, True) for one in earlier if control_before(one) != one.header.control)
    shown.update((one.seq, True) for one in earlier if isinstance(one.body, DestructionBody))
    shown[erasure.seq] = shown[completion.seq] = True
    noted = [erasure, *(event for event in earlier if event.header.kind in COPY_KINDS)]
    if standings := [one for one in earlier if isinstance(one.body, ReplicaBody)]:
        later = later_news(standings, controls.others, erasure.seq)
        shown.update((one.seq, True) for one in [*standings, *later])
        noted += standings
    notes = [seq for event in noted for seq in event.header.linked("note")]
    for seq in notes:
        withheld_by = controls.erased.get(seq) or controls.erasures.mentioned.get(seq)
        shown[seq] = withheld_by is None
        if withheld_by:
            shown.setdefault(withheld_by, False)
    for seq in filter(controls.erased.__contains__, mentions):
        shown.setdefault(controls.erased[seq], False)
    return shown


def read(events: dict[int, Event], erasure: Event) -> ProvedErasure:
    """From proved events alone. A receipt that lacks any part is refused."""
    completion = completion_of(events, erasure)
    if not (
        isinstance(erasure.body, ErasureBody)
        and completion
        and isinstance(completion.body, CompletionBody)
    ):
        raise refusal("it does not show the erasure and its completion")
    erased = _named_by_erasures(events, "erases")
    excused = erased | _named_by_erasures(events, "mentions")
    note = _note_of(events, erasure, excused)
    mentions = [_carried(events, seq) for seq in erasure.header.linked("mentions")]
    targets = set(erasure.header.linked("erases"))
    citing = [one for one in events.values() if targets.intersection(one.header.linked("cites"))]
    earlier = list(_controls_before(completion, partial(_carried, events)))
    destroyed = {
        one.body.copy: clock.to_datetime(original_of(one).at)
        for one in earlier
        if isinstance(one.body, DestructionBody)
    }
    copies = [
        msgspec.structs.replace(copy, destroyed_at=destroyed.get(copy.id))
        for event in reversed(earlier)
        if event.header.kind in COPY_KINDS
        for copy in copies_in(event, _note_of(events, event, excused))
    ]
    standings = [one for one in reversed(earlier) if one.header.kind == ReplicaBody.KIND]
    if hidden := [one.id for one in standings if one.body is None]:
        raise refusal(f"the replica in {hidden[0]} was left out")
    noted = partial(_note_of, events, excused=excused)
    replica = completion.body.replica
    copies += _shared_logs(standings or ([completion] if replica else []), noted)
    standings += later_news(standings, map(events.__getitem__, sorted(events)), erasure.seq)
    return ProvedErasure(
        id=erasure.id,
        completion_id=completion.id,
        erased_at=clock.to_datetime(original_of(erasure).at),
        completed_at=clock.to_datetime(completion.header.written_at),
        total=len(erasure.header.linked("erases")),
        counts=erasure.body.counts,
        selectors=erasure.body.selectors,
        checked=completion.body.checked,
        reason=note.reason if note else None,
        actor=note.actor if note else None,
        token_id=note.token_id if note else None,
        note_withheld=note is None,
        remaining=[event.id for event in mentions if event.seq not in erased],
        still_citing=[event.id for event in citing if event.seq not in erased],
        outstanding=len(erasure.header.linked("outstanding")),
        copies=copies,
        completed_by=replica and replica[:SHORT_ID],
        replicas=list(states_in(standings, erasure.seq, noted)),
        others_searched=_NOT_SEARCHING.isdisjoint(erasure.body.selectors),
        erased_since=[event.id for event in mentions if event.seq in erased],
    )


def _shared_logs(events: list[Event], note_of: Callable[[Event], NoteBody | None]) -> list[Copy]:
    """PostgreSQL's dead rows, WAL, standbys and backups cannot be scanned as a file can."""
    places: dict[str | None, Event] = {}
    for event in events:
        if isinstance(place := (note_of(event) or NoteBody()).details.get("log"), str):
            places.setdefault(place, event)
    if events and not places:
        places[None] = events[0]
    return [
        Copy(
            id=event.id,
            kind="shared_log",
            recorded_at=clock.to_datetime(event.header.written_at),
            path=place,
        )
        for place, event in places.items()
    ]


def copies_in(event: Event, note: NoteBody | None) -> list[Copy]:
    """The copy that an event records, after any that its note carries over a restore."""
    details = note.details if note else {}
    path = details.get("path")
    try:
        carried = msgspec.convert(details.get("dropped_copies", []), list[Copy])
    except msgspec.ValidationError:
        raise refusal(f"the note of {event.id} is malformed") from None
    own = Copy(
        id=event.id,
        kind=event.header.kind,
        recorded_at=clock.to_datetime(event.header.written_at),
        path=path if isinstance(path, str) else None,
    )
    return [*carried, own]


def completion_of(events: dict[int, Event], erasure: Event) -> Event | None:
    for event in events.values():
        header = event.header
        if header.kind == CompletionBody.KIND and erasure.seq in header.linked("completes"):
            return event
    return None


def _named_by_erasures(events: dict[int, Event], link_type: str) -> set[int]:
    erasures = (event for event in events.values() if event.header.kind == ErasureBody.KIND)
    return {seq for erasure in erasures for seq in erasure.header.linked(link_type)}


def _controls_before(event: Event, read: Callable[[int], Event]) -> Iterator[Event]:
    while (seq := control_before(event)) is not None:
        if seq >= event.seq:
            raise refusal("its control events are out of order")
        yield (event := read(seq))


def _carried(events: dict[int, Event], seq: int) -> Event:
    if seq not in events:
        raise refusal(f"event {seq}, which the receipt depends on, was left out")
    return events[seq]


def _note_of(events: dict[int, Event], event: Event, excused: set[int]) -> NoteBody | None:
    """None if the note is withheld, which an erasure in the proof must account for."""
    for seq in event.header.linked("note"):
        body = _carried(events, seq).body
        if isinstance(body, NoteBody):
            return body
        if seq not in excused:
            raise refusal(f"the note of {event.id} was left out")
        return None
    return NoteBody()
