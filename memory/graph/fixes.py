"""The calls that would take a task off the worklist."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import EntityBody
from ...ledger.kinds.records import FactBody
from ...projections.state.graph import Graph
from ...projections.tables import containers, trust
from ...projections.tables.names import ScopeFilter
from .checklist import Fix
from .nodes import adjacency
from .survey import DISTINCT, Found, groups_by_project

_RELATED = "related_to"
_MOST_TARGETS = 50


def scope_fields(body: Scoped) -> dict[str, str]:
    names = ("project", "user", "agent", "run")
    return {name: value for name in names if (value := getattr(body, name)) is not None}


def _fix(when: str, operation: str, **arguments: Any) -> Fix:
    return Fix(when=when, operation=operation, arguments=arguments)


class Fixes:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def of(self, section: str, found: Found) -> list[Fix]:
        """A hub has none: how to split it is a judgement."""
        first, body, _ = self._graph.load(found.seqs[0], Scoped)
        if section in ("stale", "moved_on"):
            return [
                _fix("It is still true", "confirm", id=first.id),
                _fix("It is no longer true", "retract", id=first.id),
            ]
        if section in ("islands", "unlinked"):
            return [*self._joining(first, body, found, is_alone=section == "unlinked")]
        if section == "hubs":
            return []
        second = self._graph.snapshot.event(found.seqs[1])
        settling = self._conflict if section == "conflicts" else self._likeness
        return [*settling(first, body, second)]

    def _conflict(self, weak: Event, body: Scoped, strong: Event) -> Iterator[Fix]:
        # A confirmation may have made the other fact stronger than its own source class.
        rank = trust.strength_of(self._graph.snapshot, strong, self._graph.view.moment).rank
        source_class = [*trust.RANKS][rank]
        yield _fix("The current value is right", "confirm", id=weak.id, source_class=source_class)
        if isinstance(held := strong.body, FactBody):
            restored = {"key": held.key, "value": held.value, "source_class": source_class}
            cited = {"evidence": [strong.id], **scope_fields(body)}
            yield _fix("The stronger value is right", "record_fact", **restored, **cited)

    def _likeness(self, first: Event, body: Scoped, second: Event) -> Iterator[Fix]:
        scope = scope_fields(body)
        if isinstance(body, EntityBody):
            yield _fix("They are one", "merge", entity=second.id, into=first.id, **scope)
        else:
            yield _fix("Keep only the first", "retract", id=second.id)
            yield _fix("Keep only the second", "retract", id=first.id)
        ends = {"subject": first.id, "type": DISTINCT, "object": second.id}
        yield _fix("They are two things", "link", **ends, **scope)

    def _joining(
        self, first: Event, body: Scoped, found: Found, *, is_alone: bool
    ) -> Iterator[Fix]:
        sees = ScopeFilter(body.project, body.user, body.agent, body.run, inherits=True).admits
        mainland = self._mainlands.get(body.project, ())
        others = (self._graph.load(seq, Scoped) for seq in mainland if seq not in found.seqs)
        if target := next((event for event, other, _ in others if sees(other)), None):
            ends = {"subject": first.id, "type": _RELATED, "object": target.id}
            yield _fix(f"It belongs with {target.id}", "link", **ends, **scope_fields(body))
        if is_alone and isinstance(body, EntityBody):
            yield _fix("It is not needed", "retract_entity", entity=first.id, **scope_fields(body))
        elif is_alone:
            yield _fix("It is not needed", "retract", id=first.id)

    @cached_property
    def _mainlands(self) -> dict[str, list[int]]:
        """The best connected nodes of each project's largest group."""
        code = containers.mapped(self._graph.snapshot.db)
        joined = adjacency(edge for edge in self._graph.edges() if code.isdisjoint(edge))
        return {
            project: sorted(groups[0], key=lambda seq: -len(joined[seq]))[:_MOST_TARGETS]
            for project, groups in groups_by_project(self._graph, joined).items()
        }
