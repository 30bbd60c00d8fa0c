"""Effective trust: a record's confidence, halved for each half-life since it was last confirmed.

`weights` has a row only where the source class or the confidence is not the default, so ordinary
records cost nothing. The SQL here filters and ranks. What is shown comes from `trust_of`.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import apsw
import msgspec

from ...ledger.base.clock import DAY
from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped, SourceClass
from ...ledger.kinds.graph import ConfirmationBody
from ...ledger.snapshot import Snapshot
from .projection import Projection, Table, json_list
from .records import Moment, Selection

HALF_LIFE_DAYS = 30.0
# Trust is compared as it is shown, so that a record written a moment ago passes `min_trust=1`.
_DIGITS = 4
RANKS: dict[str, int] = {name: rank for rank, name in enumerate(get_args(SourceClass))}

_SCHEMA = """
CREATE TABLE {db}.weights (
    seq INTEGER PRIMARY KEY, rank INTEGER NOT NULL, confidence REAL NOT NULL
) STRICT;
CREATE TABLE {db}.confirmations (
    target INTEGER, valid_from INTEGER, seq INTEGER, rank INTEGER NOT NULL,
    PRIMARY KEY (target, valid_from, seq)
) STRICT, WITHOUT ROWID;
"""


class Strength(NamedTuple):
    """How strong a claim is, whatever its age: by source class, then by confidence."""

    rank: int
    confidence: float

    def is_weaker_than(self, other: "Strength") -> bool:
        """Within one source class, a slightly lower confidence is an ordinary update."""
        if self.rank != other.rank:
            return self.rank < other.rank
        return 0 < other.confidence >= 2 * self.confidence


def claimed(body: Scoped) -> Strength:
    return Strength(RANKS[body.source_class], body.confidence)


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    weights, confirmations = [], []
    for event in events:
        body = event.body
        if isinstance(body, ConfirmationBody):
            row = (event.header.start, event.seq, RANKS[body.source_class])
            confirmations += [(target, *row) for target in event.header.linked("about")]
        if isinstance(body, Scoped) and (body.confidence != 1 or RANKS[body.source_class]):
            weights.append((event.seq, *claimed(body)))
    if weights:
        db.executemany("INSERT INTO weights VALUES (?, ?, ?)", weights)
    if confirmations:
        db.executemany("INSERT INTO confirmations VALUES (?, ?, ?, ?)", confirmations)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM weights WHERE seq = ?", [(event.seq,) for event in events])
    db.executemany(
        "DELETE FROM confirmations WHERE target = ? AND seq = ?",
        [(target, event.seq) for event in events for target in event.header.linked("about")],
    )


PROJECTION = Projection(
    (Table("weights", "seq"), Table("confirmations", "target, valid_from, seq", about=("target",))),
    _SCHEMA,
    _apply,
    _forget,
)


def _confirmations_sql(seq: str) -> str:
    return f"""FROM confirmations AS c
        WHERE c.target = {seq} AND c.valid_from <= :at AND c.seq <= :known"""


def _weight_sql(column: str, row: str, default: float) -> str:
    return f"coalesce((SELECT w.{column} FROM weights AS w WHERE w.seq = {row}.seq), {default})"


def _since_sql(row: str) -> str:
    confirmed = f"(SELECT max(c.valid_from) {_confirmations_sql(f'{row}.seq')})"
    around = f"""(SELECT max((SELECT max(c.valid_from) {_confirmations_sql("k.container")}))
        FROM containers AS k WHERE k.seq = {row}.seq)"""
    start = f"{row}.valid_from"
    return f"max({start}, coalesce({confirmed}, {start}), coalesce({around}, {start}))"


def trust_sql(row: str = "r") -> str:
    """The trust of a row of `records`. It needs `bindings`."""
    decay = f"pow(0.5, max(:at - {_since_sql(row)}, 0) / :half_life)"
    return f"round({_weight_sql('confidence', row, 1.0)} * {decay}, {_DIGITS})"


def bindings(moment: Moment, half_life_days: float = HALF_LIFE_DAYS) -> dict[str, Any]:
    return moment.bindings() | {"half_life": float(half_life_days * DAY)}


def trusts(
    db: apsw.Connection,
    selection: Selection,
    moment: Moment,
    half_life_days: float = HALF_LIFE_DAYS,
) -> dict[int, float]:
    """The trust of each selected record by seq, with no body read. Not proved."""
    source, bound = selection.sql()
    query = f"SELECT r.seq, {trust_sql()} {source}"
    return dict(db.execute(query, bound | bindings(moment, half_life_days)))


def not_by_age_alone(db: apsw.Connection, seqs: Sequence[int]) -> list[int]:
    """Those of the records whose trust may also depend on a confidence or a confirmation."""
    query = """SELECT value FROM json_each(?) WHERE value IN (SELECT seq FROM weights)
        OR value IN (SELECT seq FROM containers)
        OR EXISTS (SELECT 1 FROM confirmations WHERE target = value)"""
    return [seq for (seq,) in db.execute(query, (json_list(seqs),))]


def below(
    db: apsw.Connection,
    selection: Selection,
    moment: Moment,
    min_trust: float,
    half_life_days: float = HALF_LIFE_DAYS,
) -> list[int]:
    """The selected records that `min_trust` leaves out, the least trusted first."""
    source, bound = selection.sql()
    query = f"SELECT r.seq, {trust_sql()} AS trust {source} AND trust < :least ORDER BY trust, 1"
    bound |= bindings(moment, half_life_days) | {"least": min_trust}
    return [seq for seq, _ in db.execute(query, bound)]


def stale(db: apsw.Connection, selection: Selection, moment: Moment, days: float) -> list[int]:
    """The selected records that have gone unconfirmed for so long, the longest first."""
    source, bound = selection.sql()
    query = f"SELECT r.seq, {_since_sql('r')} AS since {source} AND since <= :before ORDER BY 2, 1"
    bound |= moment.bindings() | {"before": moment.at - float(days * DAY)}
    return [seq for seq, _ in db.execute(query, bound)]


class Trust(msgspec.Struct, frozen=True):
    value: float
    confirmed_at: int | None = None


def trust_of(
    snapshot: Snapshot, event: Event, moment: Moment, half_life_days: float = HALF_LIFE_DAYS
) -> Trust:
    """From the proved record and its proved last confirmation. An erased record has none."""
    if not isinstance(event.body, Scoped):
        return Trust(0.0)
    since, confirmed_at = event.header.start, None
    around = map(snapshot.event, event.header.linked("within"))
    found = (_confirmation(snapshot, one, moment, "c.valid_from") for one in (event, *around))
    if times := [last[0] for last in found if last]:
        confirmed_at = max(times)
        since = max(since, confirmed_at)
    return Trust(decayed(event.body.confidence, moment.at - since, half_life_days), confirmed_at)


def decayed(confidence: float, age: int, half_life_days: float = HALF_LIFE_DAYS) -> float:
    """`age` is in microseconds. `trust_sql` is the same formula in SQL."""
    return round(confidence * math.pow(0.5, max(age, 0) / (half_life_days * DAY)), _DIGITS)


def strength_of(snapshot: Snapshot, event: Event, moment: Moment) -> Strength:
    """A record is as strong as the strongest source that stated or confirmed it. Proved."""
    if not isinstance(event.body, Scoped):
        raise misplaced(event.id)
    best = _confirmation(snapshot, event, moment, "c.rank")
    return _strongest(claimed(event.body), None if best is None else best[1])


def strengths(db: apsw.Connection, selection: Selection, moment: Moment) -> dict[int, Strength]:
    """The same for each selected record, with no body read. Not proved."""
    source, bound = selection.sql()
    query = f"""SELECT r.seq, {_weight_sql("rank", "r", 0)}, {_weight_sql("confidence", "r", 1.0)},
        (SELECT max(c.rank) {_confirmations_sql("r.seq")}) {source}"""
    rows = db.execute(query, bound | moment.bindings())
    return {seq: _strongest(Strength(rank, share), best) for seq, rank, share, best in rows}


def any_weighed(db: apsw.Connection) -> bool:
    """If not, all records are equally strong."""
    return bool(db.execute("SELECT EXISTS (SELECT 1 FROM weights)").get)


def unevenly_claimed(db: apsw.Connection, selection: Selection) -> list[str]:
    """The keys whose selected records may differ in strength."""
    if not any_weighed(db):
        return []
    source, bound = selection.sql()
    claim = f"{_weight_sql('rank', 'r', 0)} * 2 + {_weight_sql('confidence', 'r', 1.0)}"
    query = f"""SELECT r.key {source} GROUP BY r.key HAVING count(*) > 1 AND (
        min({claim}) < max({claim}) OR max(r.seq IN (SELECT target FROM confirmations)))"""
    return [key for (key,) in db.execute(query, bound)]


def _strongest(own: Strength, confirmed_rank: int | None) -> Strength:
    return own if confirmed_rank is None else max(own, Strength(confirmed_rank, 1.0))


def _confirmation(
    snapshot: Snapshot, event: Event, moment: Moment, highest: str
) -> tuple[int, int] | None:
    """The (time, rank) of one of the record's confirmations, proved."""
    query = f"SELECT c.seq {_confirmations_sql(':seq')} ORDER BY {highest} DESC LIMIT 1"
    seq = snapshot.db.execute(query, moment.bindings() | {"seq": event.seq}).get
    if seq is None:
        return None
    found = snapshot.event(seq)
    body, start = found.body, found.header.start
    if not isinstance(body, ConfirmationBody) or body.about != event.id or start > moment.at:
        raise misplaced(found.id)
    return start, RANKS[body.source_class]
