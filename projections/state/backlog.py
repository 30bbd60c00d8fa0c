"""The turns that wait to be extracted or summarised. Headers alone say so, and outlive erasures."""

from typing import Any

import apsw
import msgspec
from msgspec.structs import replace

from ...ledger.kinds.records import SummaryBody, TurnBody
from ...ledger.snapshot import Snapshot
from ..tables import links
from ..tables.records import Selection
from .standing import moment_of


class Backlog(msgspec.Struct, frozen=True):
    """A model reads what only the rules have seen. The rules leave alone what a model has read."""

    for_model: bool
    within: Selection = Selection()
    # No earlier turn is looked at.
    after: int = 0

    def unread(self, snapshot: Snapshot, *, has_failed: bool = False, limit: int = -1) -> list[int]:
        """Oldest first: those that no model has failed on, or those that one has."""
        source, bindings = self._unread(snapshot)
        if self.for_model:
            source += f" AND {'' if has_failed else 'NOT'} {links.any_sql('failed')}"
        query = f"SELECT r.seq {source} ORDER BY r.seq LIMIT :limit"
        return _column(snapshot.db, query, bindings | {"limit": limit})

    def count(self, snapshot: Snapshot, before: int | None = None) -> int:
        source, bindings = self._unread(snapshot)
        query = f"SELECT count(*) {source} AND r.seq < :before"
        return int(snapshot.db.execute(query, bindings | {"before": before or 2**62}).get)

    def conversations(self, snapshot: Snapshot) -> list[Selection]:
        """Each episode, apart for each scope in it."""
        source, bindings = self._holding(snapshot, TurnBody.KIND)
        query = f"SELECT DISTINCT r.scope, r.episode {source} AND r.episode IS NOT NULL"
        found = snapshot.db.execute(query, bindings)
        return [Selection(scopes=[scope], episodes=[episode]) for scope, episode in found]

    def unsummarised(self, snapshot: Snapshot, kind: str, limit: int) -> list[int]:
        """Turns that a model has read, or summaries, which no summary covers. Oldest first."""
        source, bindings = self._holding(snapshot, kind)
        source += f" AND NOT {links.any_sql('covers', 'summarised')}"
        if kind != SummaryBody.KIND:
            source += f" AND {links.any_sql('read')}"
        query = f"SELECT r.seq {source} ORDER BY r.valid_from, r.seq LIMIT :limit"
        return _column(snapshot.db, query, bindings | {"limit": limit})

    def _unread(self, snapshot: Snapshot) -> tuple[str, dict[str, Any]]:
        done = ("read",) if self.for_model else ("read", "scanned")
        # Redacting a turn that was extracted gives nothing new to extract.
        erasures = snapshot.controls.erasures
        found = links.incoming(snapshot.db, erasures.replacements)
        redone = [erasures.latest_form(seq) for seq, link_type, _ in found if link_type in done]
        within = replace(self.within, without=[*self.within.without, *redone])
        source, bindings = replace(self, within=within)._holding(snapshot, TurnBody.KIND)
        return f"{source} AND NOT {links.any_sql(*done)}", bindings

    def _holding(self, snapshot: Snapshot, kind: str) -> tuple[str, dict[str, Any]]:
        source, bindings = replace(self.within, kinds=[kind], holding_at=moment_of(snapshot)).sql()
        return f"{source} AND r.seq > :after", bindings | {"after": self.after}


def _column(db: apsw.Connection, query: str, bindings: dict[str, Any]) -> list[int]:
    return [seq for (seq,) in db.execute(query, bindings)]
