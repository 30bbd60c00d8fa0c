"""Counting the graph by type."""

from collections import Counter

from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import RelationBody
from ...ledger.snapshot import Snapshot
from ...projections.state.graph import Graph
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import ties
from ...projections.tables.names import ScopeFilter
from ..core.results import Result
from .nodes import adjacency, type_of
from .survey import components

_MOST_TYPES = 100


class GraphCounts(Result, frozen=True, kw_only=True):
    """The graph of every project as it is now, with the 100 commonest types of each.

    The nodes are the entities and whatever else has a relation. `islands` are the connected groups
    other than the largest.
    """

    nodes: int
    edges: int
    node_types: dict[str, int]
    edge_types: dict[str, int]
    islands: int
    unlinked: int


def census(snapshot: Snapshot) -> GraphCounts:
    graph = Graph(View(snapshot, ScopeFilter(), moment_of(snapshot)))
    edges = graph.edges()
    joined = adjacency(edges)
    nodes = sorted({*graph.entities(), *joined})
    bodies = ((seq, snapshot.event(seq).body) for seq in nodes)
    node_types = Counter(type_of(graph, seq, one) for seq, one in bodies if isinstance(one, Scoped))
    # One relation of each type is read, for the type's name.
    edge_types = Counter[str]()
    for seq, count in ties.count_by_saying(snapshot.db, [edge.seq for edge in edges]):
        edge_types[graph.view.load_live(seq, RelationBody)[1].type] += count
    return GraphCounts(
        nodes=len(nodes),
        edges=len(edges),
        node_types=dict(node_types.most_common(_MOST_TYPES)),
        edge_types=dict(edge_types.most_common(_MOST_TYPES)),
        islands=max(sum(1 for _ in components(joined)) - 1, 0),
        unlinked=sum(not joined.get(seq) for seq in nodes),
    )
