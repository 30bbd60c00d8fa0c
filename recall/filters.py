"""What a recall may be narrowed by, beyond its view."""

from collections.abc import Collection, Sequence

import msgspec

from ..ledger.event import Event
from ..ledger.kinds import TRAITS
from ..ledger.kinds.base import Scoped
from ..projections.state.standing import Standing
from ..projections.tables import tags, trust


def searchable_kinds() -> list[str]:
    return [kind for kind, traits in TRAITS.items() if traits.searched]


class Filters(msgspec.Struct, frozen=True, kw_only=True):
    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    episode: str | None = None
    since: int | None = None
    until: int | None = None
    min_trust: float | None = None
    half_life_days: float = trust.HALF_LIFE_DAYS
    include_past: bool = False
    # Abandoned, superseded and archived decisions, without the rest of the past.
    include_closed: bool = False
    without: Collection[int] = ()
    min_score: float = 0
    # Leaves out the records of a map of code.
    without_code: bool = False

    def admit(self, event: Event, body: Scoped, standing: Standing, trusted: float) -> bool:
        """The same filters again, on a record that has been proved."""
        start = event.header.start
        return (
            (not self.kinds or body.KIND in self.kinds)
            and set(self.tags) <= set(tags.of(body))
            and self.episode in (None, body.episode)
            and (self.since is None or start >= self.since)
            and (self.until is None or start <= self.until)
            # SQLite and Python may round the last digit differently.
            and trusted >= (self.min_trust or 0) - 1.5e-4
            and (self.include_past or standing.state == "live")
        )
