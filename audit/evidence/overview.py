"""What happened in a ledger, for a report's reader: activity over time, and erasures."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.backups import RestoreBody
from ...ledger.kinds.control import ErasureBody
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import original_of
from ...ledger.snapshot import Snapshot
from ...projections.state import holds
from ...text.folding import Phrases
from ..reports.report import ErasureEntry, Period, ReportOverview, RestoreEntry
from .examination import Options

Length = Literal["hour", "day", "week", "month", "year"]

_MOST_PERIODS = 31


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


# The start of the period that a moment is in, and a step that always reaches the next one.
_LENGTHS: dict[Length, tuple[Callable[[datetime], datetime], timedelta]] = {
    "hour": (lambda at: _midnight(at).replace(hour=at.hour), timedelta(hours=1)),
    "day": (_midnight, timedelta(1)),
    "week": (lambda at: _midnight(at) - timedelta(at.weekday()), timedelta(7)),
    "month": (lambda at: _midnight(at).replace(day=1), timedelta(31)),
    "year": (lambda at: _midnight(at).replace(month=1, day=1), timedelta(366)),
}


def of(snapshot: Snapshot, options: Options) -> ReportOverview:
    seqs: Sequence[int] = range(1, snapshot.size + 1)
    erased_by = snapshot.controls.erased
    if options.subset:
        within = options.subset.selection(snapshot.db)
        seqs = snapshot.unproved_matches(1, snapshot.size, None, within.scopes, within.episodes)
        erased_by = {seq: erased_by[seq] for seq in seqs if seq in erased_by}
    erased = Counter(erased_by.values())
    everything = snapshot.controls.of_kind(ErasureBody)
    erasures = [(event, body) for event, body in everything if event.seq in erased]
    # After a restore, an erasure may have nothing left to erase. It still belongs in the register.
    erasures = erasures if options.subset else everything
    mentioned = {seq for event, _ in everything for seq in event.header.linked("mentions")}
    length, activity = _activity(snapshot, seqs or [snapshot.size], erased)
    return ReportOverview(
        period=length,
        activity=activity if seqs else [],
        erasures=[
            _entry(snapshot, event, body, mentioned, Phrases(options.probes))
            for event, body in erasures[::-1][: options.limit]
        ],
        erasures_total=len(erasures),
        standing_holds=len(holds.standing(snapshot.controls)),
        restores=_restores(snapshot, mentioned, Phrases(options.probes)),
    )


def _restores(snapshot: Snapshot, mentioned: set[int], probes: Phrases) -> list[RestoreEntry]:
    found = []
    for event, body in snapshot.controls.of_kind(RestoreBody):
        note = _note(snapshot, event, mentioned, probes) or NoteBody()
        found += [
            RestoreEntry(id=one["id"], restored_at=datetime.fromisoformat(one["recorded_at"]))
            for one in note.details.get("dropped_copies", ())
            if one["kind"] == RestoreBody.KIND
        ]
        shared = body.backup_size if body.common_size is None else body.common_size
        dropped = max(0, body.abandoned.size - shared) if body.abandoned else None
        found.append(
            RestoreEntry(
                id=event.id,
                restored_at=clock.to_datetime(event.header.written_at),
                dropped=0 if dropped is None and body.common_size else dropped,
                reason=note.reason,
                actor=note.actor,
            )
        )
    return sorted(found, key=lambda one: one.restored_at, reverse=True)


def _note(
    snapshot: Snapshot, event: Event, mentioned: set[int], probes: Phrases
) -> NoteBody | None:
    """None if it must be withheld."""
    for seq in event.header.linked("note"):
        found = snapshot.event(seq).body
        if not isinstance(found, NoteBody) or seq in mentioned:
            return None
        return None if probes.found_in_any(found.user_text()) else found
    return NoteBody()


def _activity(
    snapshot: Snapshot, seqs: Sequence[int], erased: Counter[int]
) -> tuple[Length, list[Period]]:
    first, last = (
        clock.to_datetime(snapshot.header(seq).recorded_at)
        for seq in (seqs[0], max([seqs[-1], *erased]))
    )
    length, starts = _periods(first, last)
    sizes = [snapshot.size_at(clock.from_datetime(start) - 1) for start in starts]
    return length, [
        Period(
            start=start,
            written=bisect_right(seqs, after) - bisect_right(seqs, before),
            erased=sum(count for seq, count in erased.items() if before < seq <= after),
        )
        for start, (before, after) in zip(starts, pairwise(sizes), strict=False)
    ]


def _periods(first: datetime, last: datetime) -> tuple[Length, list[datetime]]:
    """The shortest periods of which few enough span the two times, as their boundaries."""
    for length, (start_of, step) in _LENGTHS.items():
        starts = [start_of(first)]
        while starts[-1] <= last and (len(starts) <= _MOST_PERIODS or length == "year"):
            starts.append(start_of(starts[-1] + step))
        if starts[-1] > last:
            break
    return length, starts


def _entry(
    snapshot: Snapshot, event: Event, body: ErasureBody, mentioned: set[int], probes: Phrases
) -> ErasureEntry:
    note = _note(snapshot, event, mentioned, probes)
    done = snapshot.controls.completions.get(event.seq)
    return ErasureEntry(
        id=event.id,
        erased_at=clock.to_datetime(original_of(event).at),
        completed_at=clock.to_datetime(done.header.written_at) if done else None,
        counts=body.counts,
        selectors=list(body.selectors),
        outstanding=len(event.header.linked("outstanding")),
        reason=note.reason if note else None,
        actor=note.actor if note else None,
        token_id=note.token_id if note else None,
        note_withheld=note is None,
    )
