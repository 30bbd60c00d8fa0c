"""A key's validity over time, with its gaps, overlaps and late corrections."""

from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest
from typing import Annotated, Any, Literal, Unpack

from ...ledger.base import clock
from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import State, standing_of
from ...projections.state.view import View
from ...projections.tables import records
from ..core.arguments import Limit, Name, Offset, Reading, doc, view_of
from ..core.operation import operation
from ..core.results import Page, Result, page


class Interval(Result, frozen=True, kw_only=True):
    """When one version holds: from `valid_from` up to, but not at, `ends_at`.

    `gap_until` marks a time after it with no value. `overlaps` names the next version if that cut
    short this one's declared validity. `is_late` marks a version that was recorded after one that
    follows it, or that corrects one with the same start.
    """

    id: str
    key: str
    value: Any
    state: State
    project: str
    user: str | None
    agent: str | None
    run: str | None
    recorded_at: datetime
    valid_from: datetime
    valid_to: datetime | None
    ends_at: datetime | None
    ended_by: Literal["superseded", "retracted", "expired"] | None
    gap_until: datetime | None
    overlaps: str | None
    is_late: bool


@operation("read")
def temporal(
    snapshot: Snapshot,
    *,
    key: Annotated[Name | None, doc("Only this key. Default: every key.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Page[Interval]:
    """List when each value of a key held, marking gaps, overlaps and late corrections.

    Call it to check a timeline, or to find out why `as_of` gave nothing. An erased version keeps
    its interval and has no value.
    """
    view = view_of(snapshot, reading).with_future()
    slots = records.slots_of(snapshot.db, view.begun(FactBody.KIND, key=key))
    intervals: list[Interval] = []
    total = 0
    for slot, member in slots:
        versions = records.versions_of(snapshot.db, [slot], view.moment.known)
        if total < offset + limit and total + len(versions) > offset:
            whole = list(_intervals(view, view.load(member, FactBody, key=key)[:2], versions))
            intervals += whole[max(offset - total, 0) : offset + limit - total]
        total += len(versions)
    return page(intervals, total, offset)


def _intervals(
    view: View, member: tuple[Event, FactBody], versions: list[int]
) -> Iterator[Interval]:
    snapshot, (named, names) = view.snapshot, member
    events = [snapshot.event(seq) for seq in versions]
    earliest_later = [clock.FOREVER] * len(events)
    for index in reversed(range(len(events) - 1)):
        earliest_later[index] = min(earliest_later[index + 1], events[index + 1].seq)
    previous_start = None
    for event, following, earliest in zip_longest(events, events[1:], earliest_later):
        header = event.header
        if header.slot != named.header.slot:
            raise misplaced(event.id)
        next_start = following.header.start if following else None
        retraction = records.first_retraction(snapshot.db, event.seq, view.moment.known)
        endings: dict[Any, int | None] = {
            "retracted": max(retraction[1], header.start) if retraction else None,
            "superseded": next_start,
            "expired": header.valid_to,
        }
        reached = {name: at for name, at in endings.items() if at is not None}
        ended_by = min(reached, key=reached.__getitem__, default=None)
        ends_at = reached.get(ended_by)
        is_cut_short = ended_by == "superseded" and header.valid_to not in (None, ends_at)
        yield Interval(
            id=event.id,
            key=names.key,
            value=event.body.value if isinstance(event.body, FactBody) else None,
            state=standing_of(snapshot, header, view.moment).state,
            project=names.project,
            user=names.user,
            agent=names.agent,
            run=names.run,
            recorded_at=clock.to_datetime(header.recorded_at),
            valid_from=clock.to_datetime(header.start),
            valid_to=clock.to_optional_datetime(header.valid_to),
            ends_at=clock.to_optional_datetime(ends_at),
            ended_by=ended_by,
            gap_until=clock.to_optional_datetime(None if next_start == ends_at else next_start),
            overlaps=following.id if is_cut_short else None,
            is_late=earliest < event.seq
            or (header.valid_from is not None and header.start == previous_start),
        )
        previous_start = header.start
