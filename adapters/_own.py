"""What an adapter reads: proved records of exactly its book's scope, from one snapshot.

An agent's reads also see broader scopes. Here that would show what a delete cannot remove.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from .. import running
from ..handles import Handle
from ..ledger.base.bounds import Bounds
from ..ledger.base.errors import misplaced
from ..ledger.kinds.base import DEFAULT_PROJECT
from ..ledger.kinds.records import MemoryBody, TurnBody
from ..ledger.snapshot import Snapshot
from ..memory.core.operation import Operation
from ..memory.core.results import as_record
from ..memory.records.memories import Memory
from ..memory.records.turns import Turn
from ..projections.state.standing import LIVE, moment_of
from ..projections.state.view import View
from ..projections.tables import names, records
from ..projections.tables.names import ScopeFilter
from ..recall import ranking
from ..recall.filters import Filters

T = TypeVar("T")


def bounds_of(book: Handle) -> Bounds:
    return book._bounds or Bounds()


class Own:
    """`user` stands in if the book names none. `every_user` reads each user's scope instead."""

    def __init__(
        self, snapshot: Snapshot, bounds: Bounds, user: str | None = None, every_user: bool = False
    ) -> None:
        user = bounds.user or user
        is_wide = every_user and user is None
        project, agent, run = bounds.project or DEFAULT_PROJECT, bounds.agent, bounds.run
        wanted = ScopeFilter(project, user, agent, run, inherits=not is_wide)
        self._snapshot = snapshot
        self._view = view = View(snapshot, wanted, moment_of(snapshot))
        self._scopes = [
            number
            for number, scope in view.scopes.items()
            if (scope.agent, scope.run) == (agent, run) and (is_wide or scope.user == user)
        ]

    def memory(self, type: str, key: str) -> Memory | None:
        return next(self._live(type, key=key), None)

    def memories(self, type: str, key_prefix: str = "") -> Iterator[Memory]:
        """In the order in which their keys were first used. Each is proved as it is reached."""
        return self._live(type, key_prefix=key_prefix)

    def _live(self, type: str, key: str | None = None, key_prefix: str = "") -> Iterator[Memory]:
        holding = self._view.holding(MemoryBody.KIND, key=key)
        selection = replace(holding, keyed=True, key_prefix=key_prefix)
        for seq in self._find(selection, records.BY_FIRST_VERSION):
            event, body = self._view.load_live(seq, MemoryBody, key=key)
            if event.header.scope not in self._scopes or not body.key:
                raise misplaced(event.id)
            if body.type == type and body.key.startswith(key_prefix):
                yield as_record(Memory, event, LIVE)

    def versions(self, type: str, key: str) -> list[Memory]:
        selection = self._view.begun(MemoryBody.KIND, key=key)
        loaded = (self._view.load(seq, MemoryBody, key=key) for seq in self._find(selection))
        return [as_record(Memory, event, how) for event, body, how in loaded if body.type == type]

    def scores(self, query: str, among: Sequence[Memory]) -> dict[int, float]:
        """By seq, for those that match. Nothing else competes, so the best scores about 1.5."""
        wanted = {memory.seq for memory in among}
        kinds = [MemoryBody.KIND]
        seen = records.find(self._snapshot.db, self._view.holding(*kinds))
        filters = Filters(kinds=kinds, without=set(seen) - wanted)
        ranked = ranking.rank(self._view, query, filters)
        return {seq: score for seq, score in ranked if seq in wanted}

    def latest_turns(self, episode: str) -> Iterator[Turn]:
        """The newest first."""
        project = self._view.scope_filter.project or DEFAULT_PROJECT
        number = names.episode_number(self._snapshot.db, project, episode)
        if number is None:
            return
        seqs = self._find(replace(self._view.holding(TurnBody.KIND), episodes=[number]))
        for seq in sorted(seqs, key=self.place, reverse=True):
            event, _ = self._view.load_live(seq, TurnBody, episode=episode)
            if event.header.scope not in self._scopes:
                raise misplaced(event.id)
            yield as_record(Turn, event, LIVE)

    def place(self, seq: int) -> int:
        """A redacted record has a new seq, and keeps its place among the others."""
        return self._snapshot.controls.erasures.place(seq)

    def _find(self, selection: records.Selection, order: str = records.OLDEST_FIRST) -> list[int]:
        return records.find(self._snapshot.db, replace(selection, scopes=self._scopes), order)


def _adapter_read(snapshot: Snapshot, *, work: Any) -> Any:
    return work(snapshot)


# Run as an operation, so that batches, locks and damage are handled as for any other read.
_READ = Operation(_adapter_read, "read", local=True, workflow=False)


def read(
    book: Handle, work: Callable[[Own], T], *, user: str | None = None, every_user: bool = False
) -> T:
    def with_own(snapshot: Snapshot) -> T:
        return work(Own(snapshot, bounds_of(book), user, every_user))

    return cast(T, running.run(book._store, _READ, {"work": with_own}))
