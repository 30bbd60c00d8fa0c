"""What one reader sees: some scopes, at one moment. Projections find records; this proves them."""

from collections.abc import Sequence
from itertools import combinations
from typing import TypeVar

import apsw
from msgspec.structs import replace

from ...ledger.base.clock import FOREVER
from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.snapshot import Snapshot
from ..tables import names, records
from ..tables.names import ScopeFilter
from ..tables.records import Moment, Selection
from .standing import Standing, standing_of

B = TypeVar("B", bound=Scoped)


def precedence(scope: Scope) -> tuple[bool, bool, bool]:
    return scope.run is not None, scope.user is not None, scope.agent is not None


def _has_fewer(db: apsw.Connection, one: Selection, other: Selection) -> bool:
    """Roughly, at a cost that grows with the smaller only."""
    offset = 8
    while records.find(db, one, limit=1, offset=offset):
        if not records.find(db, other, limit=1, offset=offset):
            return False
        offset *= 8
    return True


class View:
    def __init__(self, snapshot: Snapshot, scope_filter: ScopeFilter, moment: Moment) -> None:
        self.snapshot = snapshot
        self.scope_filter = scope_filter
        self.moment = moment
        self.scopes = names.scopes(snapshot.db, scope_filter)
        self._horizon = moment

    def with_future(self) -> "View":
        """Let `begun` and `load` also reach what is still to come, unless `as_of` was given."""
        if not self.moment.dated:
            self._horizon = replace(self.moment, at=FOREVER)
        return self

    def holding(self, *kinds: str, key: str | None = None) -> Selection:
        """The records that hold at the moment, including those that a closer scope overrides."""
        return Selection(
            scopes=[*self.scopes], kinds=kinds or None, key=key, holding_at=self.moment
        )

    def begun(self, *kinds: str, key: str | None = None) -> Selection:
        """The records that hold or once held."""
        return Selection(
            scopes=[*self.scopes], kinds=kinds or None, key=key, begun_by=self._horizon
        )

    def current(self, kind: str, key: str | None = None) -> Selection:
        """The records that hold, with one for each key: run beats user, which beats agent."""
        return replace(self.holding(kind, key=key), without=self.overridden(kind, key))

    def overridden(self, kind: str, key: str | None = None) -> Sequence[int]:
        if not self.scope_filter.inherits or len(self.scopes) < 2:
            return ()
        db = self.snapshot.db
        closest_first = sorted(self.scopes, key=lambda n: precedence(self.scopes[n]), reverse=True)
        within = {n: replace(self.holding(kind, key=key), scopes=[n]) for n in closest_first}
        occupied = [n for n in closest_first if records.find(db, within[n], limit=1)]
        hidden: set[int] = set()
        for close, broad in combinations(occupied, 2):
            if self.scopes[close].project != self.scopes[broad].project:
                continue
            if key is not None:
                hidden.update(records.find(db, within[broad]))
            elif _has_fewer(db, within[close], within[broad]):
                hidden.update(b for _, b in records.same_keys(db, kind, close, broad, self.moment))
            else:
                hidden.update(b for b, _ in records.same_keys(db, kind, broad, close, self.moment))
        return sorted(hidden)

    def count(self, selection: Selection) -> int:
        """In parts, since testing every row against a list costs more than the counting."""
        db = self.snapshot.db
        if selection.seqs is not None or selection.scopes is None:
            return records.count(db, selection)
        whole = replace(selection, without=())
        parts = [whole]
        if self.scope_filter.inherits and self.scope_filter.project is not None:
            parts = [replace(whole, scopes=[number]) for number in selection.scopes]
        listed = replace(whole, seqs=selection.without)
        left_out = records.count(db, listed) if selection.without else 0
        return sum(records.count(db, part) for part in parts) - left_out

    def load(
        self, seq: int, body_type: type[B], *, key: str | None = None, episode: str | None = None
    ) -> tuple[Event, B, Standing]:
        """A record that a projection found, checked against all that the query asked for."""
        event = self.snapshot.event(seq)
        body = event.body
        if not (
            isinstance(body, body_type)
            and self.scope_filter.admits(body)
            and key in (None, body.slot_key())
            and episode in (None, body.episode)
            and seq <= self.moment.known
            and self._horizon.has_begun(event.header)
        ):
            raise misplaced(event.id)
        return event, body, standing_of(self.snapshot, event.header, self.moment)

    def load_live(
        self, seq: int, body_type: type[B], *, key: str | None = None, episode: str | None = None
    ) -> tuple[Event, B]:
        event, body, standing = self.load(seq, body_type, key=key, episode=episode)
        if standing.state != "live":
            raise misplaced(event.id)
        return event, body
