"""Choosing the events that an audit of what is new, or of one user, has to read.

The choice goes by the rows of `events` and `bodies`, all of which that audit then hashes. The
file's projections can add events to it, and never take one away.
"""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

import apsw
import msgspec

from ...ledger.event import CLOCK
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.kinds.records import DismissalBody, TurnBody
from ...ledger.kinds.timestamps import TimestampBody
from ...projections.state.subset import Subset
from ...projections.tables import catalog, names, pins
from ...projections.tables.names import ScopeFilter
from ...projections.tables.projection import json_list

_LISTED = "IN (SELECT value FROM json_each(?))"
# Links that only say how a record was used, which no check but `replay` reads.
_USES = {"used"}
_RESTS_ON = {"cites", "covers", "carries"}
# Links that take something from their target, or may.
_WITHDRAWS = {"about", "erases", "mentions", "redacts"}
_LINKS = f"""SELECT seq, link.key, target.value
    FROM events NOT INDEXED, json_each(links) AS link, json_each(link.value) AS target
    WHERE links IS NOT NULL AND link.key != '{CLOCK}'"""
_START = f"coalesce(valid_from, links ->> '$.{CLOCK}[#-1]', recorded_at)"

Link = tuple[int, str, int]


class Part(msgspec.Struct, frozen=True, kw_only=True):
    """Each set holds seqs."""

    # The new events, or the user's.
    own: Collection[int]
    # What the checks are shown.
    checked: set[int]
    # Those whose rows in the file are compared with the replay's, both ways.
    compared: set[int]
    # All that is decoded: the above, and whatever else decides the compared rows.
    read: set[int]
    # The user's scopes.
    scopes: list[int] | None = None
    # The episodes of which every turn is shown, if that is not so for all.
    episodes: set[int | None] | None = None


def after(db: apsw.Connection, size: int, last: int) -> Part:
    """The events after the first `size`, and the older ones that they affect."""
    new = range(size + 1, last + 1)
    chain = _Chain(db)
    links = chain.links_from(new)
    withdrawn = {target for _, name, target in links if name in _WITHDRAWS}
    touched = {target for _, name, target in links if name not in _USES}
    touched |= {earlier for earlier, later in chain.successions(new) if later > size}
    # The turn behind a superseded fact, or the record whose dismissal was erased.
    behind = [link for link in chain.links_from(touched.difference(new)) if link[1] not in _USES]
    touched |= {target for _, _, target in behind}
    withdrawn |= {target for seq, name, target in behind if seq in withdrawn and name == "about"}
    # Summaries that may now be stale, and records that should have gone with an erased one.
    touched |= {
        seq
        for seq, name, target in chain.links_to(touched.difference(new))
        if name in _RESTS_ON or (target in withdrawn and name not in _USES)
    }
    # The share of turns kept is judged over a whole episode.
    episodes = chain.episodes_of_turns({*new, *withdrawn})
    turns = chain.turns_in(episodes)
    # A record is judged by the turns around those that it cites, and by who speaks there.
    touched |= {seq for seq, name, _ in chain.links_to(turns) if name in _RESTS_ON}
    pinned = pins.every(db)
    # A new pinned memory can push an older one out of the context.
    crowded = pinned if max(pinned, default=0) > size else ()
    checked = {*new, *touched, *turns, *chain.reviews(), *crowded}
    compared, read = chain.deciding(checked, new, links)
    return Part(own=new, checked=checked, compared=compared, read=read, episodes={*episodes, None})


def of_user(db: apsw.Connection, subset: Subset) -> Part | None:
    """None if the ledger has no such user."""
    query = """SELECT DISTINCT scope FROM bodies CROSS JOIN events USING (seq)
        WHERE body ->> '$.user' = ?1 AND scope IS NOT NULL
        AND (?2 IS NULL OR coalesce(body ->> '$.project', ?3) = ?2)"""
    from_bodies = [
        one for (one,) in db.execute(query, (subset.user, subset.project, DEFAULT_PROJECT))
    ]
    if not from_bodies:
        return None
    scopes = sorted({*from_bodies, *names.scopes(db, ScopeFilter(subset.project, subset.user))})
    chain = _Chain(db)
    own = chain.column(f"SELECT seq FROM events NOT INDEXED WHERE scope {_LISTED}", scopes)
    # Whether an agent took part in an episode decides what in it was worth keeping.
    around = chain.turns_in(chain.episodes_of_turns(own))
    compared, read = chain.deciding({*own, *scopes}, own, chain.links_from(own))
    checked = own | around | chain.reviews()
    return Part(own=own, checked=checked, compared=compared, read=read | checked, scopes=scopes)


class _Chain:
    """Queries on headers. They use no index, since nothing has checked one yet."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db

    def _rows(self, query: str, listed: Iterable[int], *more: object) -> list[Any]:
        values = [*listed]
        return self._db.execute(query, (json_list(values), *more)).fetchall() if values else []

    def column(self, query: str, listed: Iterable[int], *more: object) -> set[int]:
        return {one for (one,) in self._rows(query, listed, *more) if one is not None}

    def links_from(self, seqs: Iterable[int]) -> list[Link]:
        return self._rows(f"{_LINKS} AND seq {_LISTED}", seqs)

    def links_to(self, seqs: Collection[int]) -> list[Link]:
        query = f"{_LINKS} AND +target.value {_LISTED} AND seq > ?"
        return self._rows(query, seqs, min(seqs, default=0))

    def successions(self, seqs: Iterable[int]) -> list[tuple[int, int]]:
        """Each (version, next version) in the slots of these events."""
        slots = self.column(f"SELECT slot FROM events WHERE seq {_LISTED}", seqs)
        query = f"SELECT slot, {_START}, seq FROM events NOT INDEXED WHERE slot {_LISTED}"
        versions = sorted(self._rows(query, slots))
        return [(one[2], later[2]) for one, later in pairwise(versions) if one[0] == later[0]]

    def episodes_of_turns(self, seqs: Iterable[int]) -> set[int]:
        query = f"SELECT episode FROM events WHERE seq {_LISTED} AND kind = ?"
        return self.column(query, seqs, TurnBody.KIND)

    def turns_in(self, episodes: Iterable[int]) -> set[int]:
        query = f"SELECT seq FROM events NOT INDEXED WHERE episode {_LISTED} AND kind = ?"
        return self.column(query, episodes, TurnBody.KIND)

    def reviews(self) -> set[int]:
        """Dismissals and timestamps, which bear on any part."""
        query = "SELECT seq FROM events NOT INDEXED WHERE kind IN (?, ?)"
        return {seq for (seq,) in self._db.execute(query, (DismissalBody.KIND, TimestampBody.KIND))}

    def deciding(
        self, seqs: set[int], own: Collection[int], links: list[Link]
    ) -> tuple[set[int], set[int]]:
        """The events whose rows are compared, and all that must be replayed to make those rows."""
        compared = seqs | {target for _, _, target in links} | self._claiming(own)
        incoming = self.links_to(compared)
        # A summary is superseded only while the one that covers it holds.
        if covering := {seq for seq, name, _ in incoming if name == "covers"} - compared:
            compared |= covering
            incoming += self.links_to(covering)
        successors = {later for seq, later in self.successions(compared) if seq in compared}
        sources = {seq for seq, _, _ in incoming}
        return compared, compared | sources | successors | self._heirs(compared)

    def _claiming(self, seqs: Collection[int]) -> set[int]:
        """The events behind the file's rows that say something of these, truly or not."""
        found = set[int]()
        for table in (table for one in catalog.PROJECTIONS for table in one.tables):
            for column in table.about:
                query = f"SELECT {table.seq_column} FROM main.{table.name} WHERE {column} {_LISTED}"
                found |= self.column(query, seqs)
        return found

    def _heirs(self, seqs: set[int]) -> set[int]:
        """A scope or episode whose first event was erased has its name from any other."""
        query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT seq FROM bodies)"
        gone, found = self.column(query, seqs), set[int]()
        for name in ("scope", "episode"):
            query = f"""SELECT min(seq) FROM events NOT INDEXED CROSS JOIN bodies USING (seq)
                WHERE {name} {_LISTED} GROUP BY {name}"""
            found |= self.column(query, gone)
        return found
