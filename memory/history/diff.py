"""What changed between two points of the ledger's history."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from typing import Annotated, Literal

from ...ledger.base import clock, progress
from ...ledger.base.errors import InvalidInput, misplaced
from ...ledger.crypto import checkpoint
from ...ledger.event import Event, Header
from ...ledger.kinds.base import Control, Scoped
from ...ledger.kinds.control import CompletionBody, ErasureBody
from ...ledger.kinds.records import NoteBody, RetractionBody
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ...projections.state.sentences import text_of
from ...projections.state.subset import Subset
from ...projections.tables import records
from ..core.arguments import Limit, Offset, OnlyProject, OnlyUser, Time, doc
from ..core.operation import operation
from ..core.results import Result, next_offset
from ..proofs.proof import require_extended

ChangeType = Literal["added", "changed", "retracted", "erased", "administered"]
_MOST_CHARS = 300


class Change(Result, frozen=True, kw_only=True):
    """`id` is the record. `by` retracted or erased it; `replaces` is the version that `was`."""

    change: ChangeType
    id: str
    kind: str
    recorded_at: datetime
    text: str | None = None
    was: str | None = None
    replaces: str | None = None
    by: str | None = None
    project: str | None = None
    user: str | None = None
    actor: str | None = None
    token_id: str | None = None


class Diff(Result, frozen=True, kw_only=True):
    """The changes made by the events after `since_seq`, up to and including `until_seq`."""

    since_seq: int
    until_seq: int
    counts: dict[str, int]
    items: list[Change]
    total: int
    next_offset: int | None


@operation("read")
def diff(
    snapshot: Snapshot,
    *,
    since: Annotated[int | Time, doc("A time, a seq, or the text of a checkpoint.")],
    until: Annotated[int | Time | None, doc("The same. Default: now.")] = None,
    project: OnlyProject = None,
    user: OnlyUser = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Diff:
    """List what was added, changed, retracted and erased between two points, oldest first.

    Call it to review a stretch of work, such as all since a kept checkpoint. A checkpoint that the
    ledger does not extend is an error.
    """
    first = _size_at(snapshot, "since", since)
    last = snapshot.size if until is None else _size_at(snapshot, "until", until)
    if first > last:
        raise InvalidInput("`since` is later than `until`. Swap them.")
    subset = Subset(project, user, None)
    within = subset.selection(snapshot.db)
    counts: Counter[str] = Counter()
    items, total = [], 0
    for change, subject, cause in _changes(snapshot, first, last):
        if subset and not within.admits_header(subject):
            continue
        counts[change] += 1
        if offset <= total < offset + limit:
            items.append(_described(snapshot, change, subject, cause))
        total += 1
    return Diff(
        since_seq=first,
        until_seq=last,
        counts=dict(counts),
        items=items,
        total=total,
        next_offset=next_offset(offset, len(items), total),
    )


def _size_at(snapshot: Snapshot, name: str, point: int | str | date) -> int:
    if isinstance(point, str) and "\n" in point.strip():
        kept = checkpoint.parse(checkpoint.tidied(point))
        require_extended(snapshot, kept)
        return kept.size
    if isinstance(point, str) and point.isascii() and point.isdigit() and len(point) < 19:
        point = int(point)
    if isinstance(point, int):
        if not 0 <= point <= snapshot.size:
            raise InvalidInput(
                f"`{name}` is no seq of this ledger, which has {snapshot.size} events. "
                "Write a date as 2026-03-01."
            )
        return point
    try:
        return snapshot.size_by_clock(clock.parse(name, point))
    except InvalidInput:
        raise InvalidInput(
            f"`{name}` is not a time (2026-03-01T09:00Z), a seq or a checkpoint: "
            f"{str(point)[:60]!r}."
        ) from None


def _changes(
    snapshot: Snapshot, first: int, last: int
) -> Iterator[tuple[ChangeType, Header, Header]]:
    """Each change, the record that it befell and the event that made it, from proved headers."""
    for event in snapshot.events(first + 1, last):
        header = event.header
        if header.seq % 4096 == 0:
            progress.report("Comparing", header.seq - first, last - first)
        if header.kind == ErasureBody.KIND:
            yield from (("erased", snapshot.header(n), header) for n in header.linked("erases"))
        elif header.kind == RetractionBody.KIND:
            yield from (("retracted", snapshot.header(n), header) for n in header.linked("about"))
        elif header.kind in (NoteBody.KIND, CompletionBody.KIND, ShownBody.KIND):
            continue
        elif isinstance(event.body, Control):
            yield "administered", header, header
        else:
            yield "added" if header.slot in (None, header.seq) else "changed", header, header


def _described(snapshot: Snapshot, change: ChangeType, subject: Header, cause: Header) -> Change:
    event = snapshot.event(subject.seq)
    body = event.body if isinstance(event.body, Scoped) else None
    earlier = None
    if change == "changed" and (
        seq := records.previous_version(snapshot.db, subject, subject.seq - 1)
    ):
        earlier = snapshot.event(seq)
        if earlier.header.slot != subject.slot:
            raise misplaced(earlier.id)
    # A control event's actor is in its note.
    acting = snapshot.event((cause.linked("note") or [cause.seq])[0]).body
    return Change(
        change=change,
        id=subject.id,
        kind=subject.kind,
        recorded_at=clock.to_datetime(cause.recorded_at),
        text=_text(snapshot, event),
        was=_text(snapshot, earlier) if earlier else None,
        replaces=earlier.id if earlier else None,
        by=None if cause.seq == subject.seq else cause.id,
        project=body.project if body else None,
        user=body.user if body else None,
        actor=acting.actor if isinstance(acting, Scoped | NoteBody) else None,
        token_id=acting.token_id if isinstance(acting, Scoped | NoteBody) else None,
    )


def _text(snapshot: Snapshot, event: Event) -> str | None:
    if not isinstance(event.body, Scoped):
        return None
    text = text_of(snapshot, event.body)
    if len(text) <= _MOST_CHARS:
        return text
    return f"{text[:_MOST_CHARS]}… (cut; `content` with id {event.id} gives all)"
