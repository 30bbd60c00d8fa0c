"""The part of a ledger that a project, a user or an episode names."""

from collections.abc import Iterator

import apsw
import msgspec

from ...ledger import lookups, walk
from ...ledger.base.errors import NotFound
from ...ledger.event import Header
from ...ledger.kinds.base import Body, Scoped
from ...ledger.snapshot import Snapshot
from ..tables import names, records
from ..tables.names import ScopeFilter
from ..tables.records import Selection


class Subset(msgspec.Struct, frozen=True):
    """With no field set, the whole ledger."""

    project: str | None = None
    user: str | None = None
    episode: str | None = None

    def __bool__(self) -> bool:
        return self != Subset()

    def __str__(self) -> str:
        named = [
            f"{name} {value!r}" for name, value in msgspec.structs.asdict(self).items() if value
        ]
        return ", ".join(named) or "the whole ledger"

    def admits(self, body: Body | None) -> bool:
        return not self or (
            isinstance(body, Scoped)
            and ScopeFilter(self.project, self.user).admits(body)
            and self.episode in (None, body.episode)
        )

    def selection(self, db: apsw.Connection) -> Selection:
        """A name that the ledger does not have is an error, never an empty answer."""
        scopes = episodes = None
        if self.project is not None or self.user is not None:
            scopes = [*names.scopes(db, ScopeFilter(self.project, self.user))]
        if self.episode is not None:
            episodes = [*names.episodes(db, self.project, self.episode)]
        selection = Selection(scopes=scopes, episodes=episodes)
        if self and not records.exist(db, selection):
            raise self.unknown()
        return selection

    def episode_openings(self, snapshot: Snapshot) -> Iterator[tuple[Header, Scoped]]:
        """Some event of each of its episodes and scopes, found without the projections."""
        for seq in lookups.episode_openings(snapshot.db, self.episode):
            # Not proved: the audit that follows does that, and must also reach a damaged episode.
            for event in walk.unproved_events(snapshot.db, seq=seq):
                if isinstance(event.body, Scoped) and self.admits(event.body):
                    yield event.header, event.body

    def unknown(self) -> NotFound:
        return NotFound(
            f"The ledger has no records of {self}. Names are exact, and an erased name is gone. "
            "`store_info` and `list_episodes` show what there is."
        )
