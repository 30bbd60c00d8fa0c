"""Each use of a surviving record that a reinforcement reported."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import apsw

from ...ledger.event import Event
from ...ledger.kinds.reinforcement import ReinforcementBody
from .projection import Projection, Table, json_list
from .records import Moment
from .strength import Use

_SCHEMA = """
CREATE TABLE {db}.uses (
    target INTEGER, seq INTEGER, at INTEGER NOT NULL, helpful INTEGER NOT NULL,
    PRIMARY KEY (target, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX {db}.uses_by_seq ON uses (seq);
"""
# Older uses than these no longer move a strength, and reading them would slow recall.
_LATEST_USES = 50


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    rows = [
        (target, event.seq, event.header.start, event.body.helpful)
        for event in events
        if type(event.body) is ReinforcementBody
        for target in event.header.linked("used")
    ]
    if rows:
        query = "INSERT OR IGNORE INTO uses SELECT seq, ?2, ?3, ?4 FROM records WHERE seq = ?1"
        db.executemany(query, rows)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    query = "DELETE FROM uses WHERE target = ?1 OR seq = ?1"
    db.executemany(query, [(event.seq,) for event in events])


def _holds(db: apsw.Connection, seqs: Sequence[int]) -> set[int]:
    query = "SELECT seq FROM main.uses WHERE seq IN (SELECT value FROM json_each(?))"
    return {seq for (seq,) in db.execute(query, (json_list(seqs),))}


PROJECTION = Projection(
    (Table("uses", "target, seq", seq_column="target"),),
    _SCHEMA,
    _apply,
    _forget,
    holds=_holds,
    kinds=(ReinforcementBody.KIND,),
)


def exist(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT EXISTS (SELECT 1 FROM uses)").get)


def used_records(db: apsw.Connection, among: Iterable[int] | None = None) -> list[int]:
    if among is None:
        return [seq for (seq,) in db.execute("SELECT DISTINCT target FROM uses")]
    query = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM uses WHERE target = value)"
    return [seq for (seq,) in db.execute(query, (json_list(among),))]


def of_record(db: apsw.Connection, target: int, moment: Moment) -> list[Use]:
    """The latest uses by the moment, oldest first."""
    query = """SELECT at, seq, helpful FROM uses WHERE target = ? AND seq <= ? AND at <= ?
        ORDER BY seq DESC LIMIT ?"""
    return sorted(db.execute(query, (target, moment.known, moment.at, _LATEST_USES)))


def shared(db: apsw.Connection, uses: Sequence[Use], target: int) -> dict[int, list[Use]]:
    """The other records in some uses of the target, each with the uses that it was in."""
    found = defaultdict(list)
    for use in uses:
        query = "SELECT target FROM uses WHERE seq = ? AND target != ?"
        for (other,) in db.execute(query, (use[1], target)):
            found[other].append(use)
    return found
