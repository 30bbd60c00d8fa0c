"""The arguments that the graph's operations share."""

from collections.abc import Sequence
from typing import Annotated, Any, cast

from ...ledger.snapshot import Snapshot
from ...projections.state import graph
from ...projections.state.graph import Graph
from ...projections.tables.trust import HALF_LIFE_DAYS
from ..core.arguments import InScope, Name, Provenance, Recording, Weighing, doc, view_of

NodeName = Annotated[Name, doc("An entity's name or alias, or the id of any record.")]
EntityName = Annotated[Name, doc("An entity's name, alias or id.")]
RelationType = Annotated[Name, doc("How they are related, in the active voice: `works_at`.")]
Types = Annotated[Sequence[Name] | None, doc("Only relations of these types.")]
Direction = Annotated[graph.Direction, doc("Follow relations out, in or both ways.")]
Properties = Annotated[dict[str, Any] | None, doc("Any JSON object.")]


def graph_of(snapshot: Snapshot, weighing: Weighing, types: Sequence[str] | None = None) -> Graph:
    return Graph(
        view_of(snapshot, weighing),
        types=types or None,
        min_trust=weighing.get("min_trust"),
        half_life_days=weighing.get("half_life_days") or HALF_LIFE_DAYS,
    )


def writers_graph(snapshot: Snapshot, scope: InScope) -> Graph:
    """What a writer in this scope sees now. It does not see what is written afterwards."""
    return graph_of(snapshot, cast(Weighing, scope))


def provenance_in(recording: Recording) -> Provenance:
    given = {
        name: value for name, value in recording.items() if name not in InScope.__annotations__
    }
    return cast(Provenance, given)
