"""Whether the worklist is growing or shrinking: its counts on earlier days, from the ledger."""

from collections.abc import Callable, Sequence
from datetime import datetime

from ...ledger.base import clock
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import moment_of
from ...projections.tables.records import Moment
from ..core.results import Result

_DAYS_AGO = (56, 28, 14, 7, 1)
_DAY = 86_400_000_000


class TrendPoint(Result, frozen=True, kw_only=True):
    """How many tasks each section of the worklist had."""

    at: datetime
    total: int
    counts: dict[str, int]


def trend_until(
    snapshot: Snapshot,
    last: Moment,
    counts: dict[str, int],
    count_at: Callable[[Moment], dict[str, int]],
) -> list[TrendPoint]:
    """Oldest first, as far back as the ledger goes. `counts` are those at `last`."""
    created, known = (snapshot.header(seq).recorded_at for seq in (1, max(last.known, 1)))
    points = []
    for at in (last.at - days * _DAY for days in _DAYS_AGO):
        if at >= created:
            then = moment_of(snapshot, clock.to_datetime(at), clock.to_datetime(min(at, known)))
            points.append((at, count_at(then)))
    return [
        TrendPoint(at=clock.to_datetime(at), total=sum(found.values()), counts=found)
        for at, found in (*points, (last.at, counts))
    ]


def trend_table(trend: Sequence[TrendPoint]) -> str:
    """Markdown, without the sections that were empty all along."""
    names = [name for name in trend[-1].counts if any(one.counts.get(name) for one in trend)]
    rows = [["Day", *(name.replace("_", " ").capitalize() for name in names), "Total"]]
    rows.append(["---", *["---:"] * (len(names) + 1)])
    for one in trend:
        counts = (*(one.counts.get(name, 0) for name in names), one.total)
        rows.append([f"{one.at:%Y-%m-%d}", *(f"{count:,}" for count in counts)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
