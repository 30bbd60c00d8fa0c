"""Where each record sits and when it holds: the tables behind both time axes.

`records` has a row for each surviving record. Its `until` is when the record stops holding, given
all that the ledger knows. `versions` and `retractions` come from headers, so an erased version
still ends the one before it, and erasing a retraction revives nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import apsw
import msgspec

from ...ledger.base import bounds
from ...ledger.base.clock import FOREVER
from ...ledger.event import Event, Header
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import RetractionBody, SummaryBody, TurnBody
from .projection import Projection, Table, json_list

# Unless the caller chose a time, these show before their start: a fast clock may have stamped them.
_SHOWN_EARLY = (TurnBody.KIND, SummaryBody.KIND)

_SCHEMA = """
CREATE TABLE {db}.records (
    seq INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    scope INTEGER NOT NULL,
    episode INTEGER,
    slot INTEGER,
    key TEXT,
    valid_from INTEGER NOT NULL,
    valid_to INTEGER,
    until INTEGER NOT NULL
) STRICT;
CREATE INDEX {db}.records_by_scope ON records (scope, kind, seq, valid_from, until);
CREATE INDEX {db}.records_by_key ON records (scope, kind, key, until, valid_from)
    WHERE key IS NOT NULL;
CREATE INDEX {db}.records_by_episode ON records (episode, kind) WHERE episode IS NOT NULL;
CREATE TABLE {db}.versions (
    slot INTEGER, valid_from INTEGER, seq INTEGER, PRIMARY KEY (slot, valid_from, seq)
) STRICT, WITHOUT ROWID;
CREATE TABLE {db}.retractions (
    target INTEGER, valid_from INTEGER, seq INTEGER, PRIMARY KEY (target, valid_from, seq)
) STRICT, WITHOUT ROWID;
"""
_SCHEMA += f"CREATE INDEX {{db}}.records_by_ending ON records (until) WHERE until < {FOREVER};"

_END_PREDECESSOR = """UPDATE records SET until = ?2 WHERE until > ?2 AND seq = (
    SELECT seq FROM versions WHERE slot = ?1 AND (valid_from, seq) < (?2, ?3)
    ORDER BY valid_from DESC, seq DESC LIMIT 1)"""
_SUCCESSOR_START = """(SELECT valid_from FROM versions
    WHERE slot = ?1 AND (valid_from, seq) > (?2, ?3) ORDER BY valid_from, seq LIMIT 1)"""
_END_AT_SUCCESSOR = (
    f"UPDATE records SET until = {_SUCCESSOR_START} WHERE seq = ?3 AND until > {_SUCCESSOR_START}"
)


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    rows, versions, retractions = [], [], []
    for event in events:
        header, body = event.header, event.body
        seq, slot, start, end = header.seq, header.slot, header.start, header.valid_to
        if isinstance(body, Scoped):
            key, until = body.slot_key(), FOREVER if end is None else end
            rows.append(
                (seq, header.kind, header.scope, header.episode, slot, key, start, end, until)
            )
        if slot is not None:
            versions.append((slot, start, seq))
        elif header.kind == RetractionBody.KIND:
            retractions += [(target, start, seq) for target in header.linked("about")]
    db.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    if versions:
        db.executemany("INSERT INTO versions VALUES (?, ?, ?)", versions)
    # A slot is numbered by its first record, which has no other version to end or be ended by yet.
    if later := [version for version in versions if version[0] != version[2]]:
        db.executemany(_END_PREDECESSOR, later)
        db.executemany(_END_AT_SUCCESSOR, later)
    if retractions:
        db.executemany("INSERT INTO retractions VALUES (?, ?, ?)", retractions)
        query = "UPDATE records SET until = min(until, ?2) WHERE seq = ?1"
        db.executemany(query, [retraction[:2] for retraction in retractions])


def may_end(header: Header) -> bool:
    """Whether applying this event can give any record, itself included, an `until`."""
    is_later_version = header.slot not in (None, header.seq)
    return is_later_version or header.valid_to is not None or header.kind == RetractionBody.KIND


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM records WHERE seq = ?", [(event.seq,) for event in events])


PROJECTION = Projection(
    (
        Table("records", "seq", shared_columns=("until",), about=("scope", "slot")),
        Table("versions", "slot, valid_from, seq", from_bodies=False, about=("slot",)),
        Table("retractions", "target, valid_from, seq", from_bodies=False, about=("target",)),
    ),
    _SCHEMA,
    _apply,
    _forget,
)


Ending = tuple[Literal["retracted", "superseded", "expired"], int, int | None]


class Moment(msgspec.Struct, frozen=True):
    """A point on both time axes: true at `at`, as known from the first `known` events.

    A record holds if it has begun and has not been retracted, superseded or expired. That rule is
    here in three forms: for one proved header, as SQL, and over recall's arrays. Reads find records
    with the last two and check them with the first, so a disagreement would look like tampering.
    Change all three together; `tests/projections/state/test_holding.py` compares them.
    """

    at: int
    known: int
    knows_all: bool
    # Whether the caller chose `at`.
    dated: bool = False
    # Starts after `at` that a wrong clock gave. They count as passed.
    misdated: frozenset[int] = frozenset()

    def bindings(self) -> dict[str, Any]:
        bindings: dict[str, Any] = {"at": self.at, "known": self.known}
        return bindings | {"misdated": json_list(self.misdated)} if self.misdated else bindings

    def has_passed(self, start: int) -> bool:
        return start <= self.at or start in self.misdated

    def passed_sql(self, start: str) -> str:
        misdated = f" OR {start} IN (SELECT value FROM json_each(:misdated))"
        return f"({start} <= :at{misdated if self.misdated else ''})"

    def has_begun(self, header: Header) -> bool:
        return self.has_passed(header.start) or (not self.dated and header.kind in _SHOWN_EARLY)

    def begun_sql(self, row: str = "r") -> str:
        undated = "" if self.dated else f" OR {row}.kind IN {_SHOWN_EARLY}"
        known = "" if self.knows_all else f" AND {row}.seq <= :known"
        return f"({self.passed_sql(f'{row}.valid_from')}{undated}){known}"

    def begun_mask(self, starts: Any, of_kinds: Callable[..., Any]) -> Any:
        """`starts`, the masks that `of_kinds` makes and the result are arrays indexed by seq."""
        begun = (starts <= self.at) | of_kinds(*(() if self.dated else _SHOWN_EARLY))
        if self.misdated:
            import numpy as np

            begun |= np.isin(starts, [*self.misdated])
        begun[self.known + 1 :] = False
        return begun

    def endings(self, db: apsw.Connection, header: Header) -> list[Ending]:
        """Each way in which the record has ended: how, when, and the seq of the cause."""
        found: list[Ending] = []
        if retraction := first_retraction(db, header.seq, self.known):
            found.append(("retracted", retraction[1], retraction[0]))
        if header.slot is not None and (successor := next_version(db, header, self.known)):
            found.append(("superseded", successor[1], successor[0]))
        if header.valid_to is not None:
            found.append(("expired", header.valid_to, None))
        return [ending for ending in found if self.has_passed(ending[1])]

    def holds_sql(self, row: str = "r") -> str:
        """True for a row that is not retracted, superseded, expired or still to come."""
        if self.knows_all and not self.misdated:
            return f"{self.begun_sql(row)} AND {row}.until > :at"
        open_ended = f"{row}.until = {FOREVER}" if self.misdated else f"{row}.until > :at"
        passed = self.passed_sql("valid_from")
        return f"""{self.begun_sql(row)} AND ({open_ended} OR (
            ({row}.valid_to IS NULL OR {row}.valid_to > :at)
            AND NOT EXISTS (SELECT 1 FROM retractions
                WHERE target = {row}.seq AND {passed} AND seq <= :known)
            AND NOT EXISTS (SELECT 1 FROM versions
                WHERE slot = {row}.slot AND (valid_from, seq) > ({row}.valid_from, {row}.seq)
                AND {passed} AND seq <= :known)))"""

    def ended_among(self, db: apsw.Connection, scopes: Sequence[int], seqs: Any, until: Any) -> Any:
        """Which of an array of seqs have ended, given the array of their `until`."""
        ended = seqs if self.misdated else seqs[until <= self.at]
        if self.knows_all and not self.misdated:
            return ended
        # `until` reflects every event, but what ended a record may not have been known yet.
        then = Selection(seqs=ended.tolist(), scopes=scopes, holding_at=self)
        return set(ended.tolist()).difference(find(db, then))


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    """A query on `records`. A field left as None does not narrow it.

    A confined caller finds only what is in its sight.
    """

    seqs: Sequence[int] | None = None
    scopes: Sequence[int] | None = None
    kinds: Sequence[str] | None = None
    episodes: Sequence[int] | None = None
    key: str | None = None
    keyed: bool = False
    # It must end in an ASCII character.
    key_prefix: str | None = None
    holding_at: Moment | None = None
    begun_by: Moment | None = None
    without: Sequence[int] = ()

    def admits_header(self, header: Header) -> bool:
        """By scope and episode alone, which is all that an erased record still shows."""
        in_scope = self.scopes is None or header.scope in self.scopes
        return in_scope and (self.episodes is None or header.episode in self.episodes)

    def sql(self) -> tuple[str, dict[str, Any]]:
        """The `FROM ... WHERE ...` of the query, with the table as `r`, and its bindings."""
        terms, bindings = self.terms()
        index, has_key = "", self.key is not None or bool(self.key_prefix)
        if self.seqs is not None:
            index = "NOT INDEXED"
        elif has_key and self.scopes is not None and self.kinds is not None:
            index = "INDEXED BY records_by_key"
        elif self.episodes:
            index = "INDEXED BY records_by_episode"
        return f"FROM records AS r {index} WHERE {terms}", bindings

    def terms(self) -> tuple[str, dict[str, Any]]:
        terms: list[str] = []
        bindings: dict[str, Any] = {}
        lists = {
            "seq": self.seqs,
            "scope": self.scopes,
            "kind": self.kinds,
            "episode": self.episodes,
        }
        for column, values in lists.items():
            if values is not None and len(values) == 1:
                terms.append(f"r.{column} = :{column}")
                bindings[column] = values[0]
            elif values is not None:
                terms.append(f"r.{column} IN (SELECT value FROM json_each(:{column}))")
                bindings[column] = json_list(values)
        if self.scopes is None and (screen := bounds.screen()):
            fixed = screen.fixed()
            seen = " AND ".join(f"coalesce(s.{field} = :own_{field}, 1)" for field in fixed)
            terms.append(f"EXISTS (SELECT 1 FROM scopes AS s WHERE s.id = r.scope AND {seen})")
            bindings |= {f"own_{field}": name for field, name in fixed.items()}
        if self.key is not None:
            terms.append("r.key = :key")
            bindings["key"] = self.key
        if prefix := self.key_prefix:
            terms.append("r.key >= :prefix AND r.key < :past_prefix")
            bindings |= {"prefix": prefix, "past_prefix": prefix[:-1] + chr(ord(prefix[-1]) + 1)}
        if self.keyed:
            terms.append("r.key IS NOT NULL")
        if self.without:
            terms.append("r.seq NOT IN (SELECT value FROM json_each(:without))")
            bindings["without"] = json_list(self.without)
        if moment := self.holding_at or self.begun_by:
            terms.append(moment.holds_sql() if self.holding_at else moment.begun_sql())
            bindings |= moment.bindings()
        return " AND ".join(terms) or "1", bindings


OLDEST_FIRST = "r.seq"
NEWEST_FIRST = "r.seq DESC"
BY_KEY = "r.key, r.seq"
BY_FIRST_VERSION = "r.slot"
BY_VALIDITY = "r.valid_from, r.seq"
LATEST_FIRST = "r.valid_from DESC, r.seq DESC"


def find(
    db: apsw.Connection,
    selection: Selection,
    order: str = OLDEST_FIRST,
    limit: int = -1,
    offset: int = 0,
) -> list[int]:
    source, bindings = selection.sql()
    query = f"SELECT r.seq {source} ORDER BY {order} LIMIT :limit OFFSET :offset"
    return [seq for (seq,) in db.execute(query, bindings | {"limit": limit, "offset": offset})]


def exist(db: apsw.Connection, selection: Selection) -> bool:
    """Unlike `find`, it never has to sort."""
    source, bindings = selection.sql()
    return bool(db.execute(f"SELECT EXISTS (SELECT 1 {source})", bindings).get)


def count(db: apsw.Connection, selection: Selection) -> int:
    source, bindings = selection.sql()
    return int(db.execute(f"SELECT count(*) {source}", bindings).get)


def count_by_kind(db: apsw.Connection, selection: Selection) -> dict[str, int]:
    source, bindings = selection.sql()
    return dict(db.execute(f"SELECT r.kind, count(*) {source} GROUP BY r.kind", bindings))


def count_by_state(db: apsw.Connection, selection: Selection, moment: Moment) -> dict[str, int]:
    """A record counts once, in the first state that fits. One still to come counts as live."""
    source, bindings = selection.sql()
    passed = moment.passed_sql("valid_from")
    query = f"""SELECT CASE
        WHEN r.until {f"= {FOREVER}" if moment.misdated else "> :at"} THEN 'live'
        WHEN EXISTS (SELECT 1 FROM retractions WHERE target = r.seq AND {passed})
            THEN 'retracted'
        WHEN EXISTS (SELECT 1 FROM versions WHERE slot = r.slot
            AND (valid_from, seq) > (r.valid_from, r.seq) AND {passed}) THEN 'superseded'
        WHEN r.valid_to <= :at THEN 'expired'
        WHEN r.until > :at THEN 'live'
        ELSE 'unexplained' END AS state, count(*) {source} GROUP BY state"""
    return dict(db.execute(query, bindings | moment.bindings()))


def starts_after(db: apsw.Connection, slot: int, moment: int) -> list[int]:
    query = "SELECT DISTINCT valid_from FROM versions WHERE slot = ? AND valid_from > ?"
    return [start for (start,) in db.execute(query, (slot, moment))]


def keys_in_two_slots(db: apsw.Connection, among: Iterable[int] | None = None) -> list[int]:
    """A record of each key that has more than one slot in one scope.

    `among` limits it to the keys of those records.
    """
    theirs = """(scope, kind, key) IN (SELECT scope, kind, key FROM records
        WHERE seq IN (SELECT value FROM json_each(:among)))"""
    query = f"""SELECT max(seq) FROM records WHERE key IS NOT NULL AND {among is None or theirs}
        GROUP BY scope, kind, key HAVING count(*) > 1 AND min(slot) != max(slot)"""
    return [seq for (seq,) in db.execute(query, {"among": json_list(among or ())})]


def episodes_with_only(db: apsw.Connection, kind: str, episodes: Iterable[int]) -> set[int]:
    query = """SELECT value FROM json_each(?2)
        WHERE EXISTS (SELECT 1 FROM records WHERE episode = value AND kind = ?1)
        AND NOT EXISTS (SELECT 1 FROM records WHERE episode = value AND kind != ?1)"""
    return {episode for (episode,) in db.execute(query, (kind, json_list(episodes)))}


def episodes_of(db: apsw.Connection, selection: Selection) -> set[int]:
    source, bindings = selection.sql()
    query = f"SELECT DISTINCT r.episode {source} AND r.episode IS NOT NULL"
    return {episode for (episode,) in db.execute(query, bindings)}


def slots_of(db: apsw.Connection, selection: Selection) -> list[tuple[int, int]]:
    """Each (slot, one selected record of it), by key."""
    source, bindings = selection.sql()
    query = f"SELECT r.slot, min(r.seq) {source} GROUP BY r.key, r.slot ORDER BY r.key, r.slot"
    return [(slot, seq) for slot, seq in db.execute(query, bindings)]


def any_in_scope(db: apsw.Connection, scope: int) -> bool:
    return bool(db.execute("SELECT EXISTS (SELECT 1 FROM records WHERE scope = ?)", (scope,)).get)


def any_in_episode(db: apsw.Connection, episode: int) -> bool:
    query = "SELECT EXISTS (SELECT 1 FROM records WHERE episode = ?)"
    return bool(db.execute(query, (episode,)).get)


def slot_number(db: apsw.Connection, scope: int, kind: str, key: str) -> int | None:
    query = """SELECT slot FROM records INDEXED BY records_by_key
        WHERE scope = ? AND kind = ? AND key = ? LIMIT 1"""
    slot: int | None = db.execute(query, (scope, kind, key)).get
    return slot


def same_keys(
    db: apsw.Connection, kind: str, scope: int, other_scope: int, moment: Moment
) -> list[tuple[int, int]]:
    """Pairs of records that hold one key in two scopes. It walks the first, so pass the smaller."""
    query = f"""SELECT r.seq, o.seq FROM records AS r INDEXED BY records_by_key
        CROSS JOIN records AS o INDEXED BY records_by_key
        WHERE r.scope = :scope AND r.kind = :kind AND r.key IS NOT NULL AND {moment.holds_sql()}
        AND o.scope = :other AND o.kind = :kind AND o.key = r.key AND {moment.holds_sql("o")}"""
    bindings = {"scope": scope, "other": other_scope, "kind": kind} | moment.bindings()
    return [(first, second) for first, second in db.execute(query, bindings)]


def versions_of(db: apsw.Connection, slots: Iterable[int], known: int) -> list[int]:
    """Erased versions too, in the order of their validity."""
    query = """SELECT seq FROM versions WHERE slot IN (SELECT value FROM json_each(?)) AND seq <= ?
        ORDER BY valid_from, seq"""
    return [seq for (seq,) in db.execute(query, (json_list(slots), known))]


def next_version(db: apsw.Connection, header: Header, known: int) -> tuple[int, int] | None:
    """The (seq, start) of the version that follows this one in its slot."""
    query = """SELECT seq, valid_from FROM versions
        WHERE slot = ? AND (valid_from, seq) > (?, ?) AND seq <= ?
        ORDER BY valid_from, seq LIMIT 1"""
    bindings = (header.slot, header.start, header.seq, known)
    found: tuple[int, int] | None = db.execute(query, bindings).get
    return found


def previous_version(db: apsw.Connection, header: Header, known: int) -> int | None:
    query = """SELECT seq FROM versions WHERE slot = ? AND (valid_from, seq) < (?, ?) AND seq <= ?
        ORDER BY valid_from DESC, seq DESC LIMIT 1"""
    seq: int | None = db.execute(query, (header.slot, header.start, header.seq, known)).get
    return seq


def first_retraction(db: apsw.Connection, seq: int, known: int) -> tuple[int, int] | None:
    """The (seq, start) of the retraction that takes effect first."""
    query = """SELECT seq, valid_from FROM retractions WHERE target = ? AND seq <= ?
        ORDER BY valid_from, seq LIMIT 1"""
    found: tuple[int, int] | None = db.execute(query, (seq, known)).get
    return found


def retracted(db: apsw.Connection, at: int) -> set[int]:
    query = "SELECT target FROM retractions WHERE valid_from <= ?"
    return {seq for (seq,) in db.execute(query, (at,))}
