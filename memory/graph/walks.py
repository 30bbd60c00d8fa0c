"""Following relations from a node."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Unpack

from msgspec import Meta

from ...ledger.kinds.graph import EntityBody
from ...ledger.snapshot import Snapshot
from ...projections.state.graph import Graph
from ...projections.tables.ties import Tie
from ..core.arguments import Limit, Offset, Weighing
from ..core.operation import operation
from ..core.results import Page, Result, next_offset
from . import lookup, profile
from .arguments import Direction, NodeName, Types, graph_of
from .nodes import Edge, Node, show_edge, show_nodes
from .results import Entity

Depth = Annotated[int, Meta(ge=1, le=100, description="The most relations to follow in a row.")]


class Step(Result, frozen=True, kw_only=True):
    """A node, and the relation by which it was reached: `out` along it, or `in` against it."""

    text: str
    depth: int
    direction: Literal["out", "in"]
    node: Node
    relation: Edge


class Walk(Page[Step], frozen=True, kw_only=True):
    start: Node


class Neighbors(Walk, frozen=True, kw_only=True):
    """`entity` is all that is said of the start, if it is an entity. Only the first page has it."""

    entity: Entity | None


class Route(Result, frozen=True, kw_only=True):
    found: bool
    start: Node
    steps: list[Step]


class _Hop(NamedTuple):
    depth: int
    origin: int
    node: int
    edge: Tie


def _hops(graph: Graph, nodes: set[int], direction: Direction, depth: int) -> Iterator[_Hop]:
    for edge in graph.edges(nodes, direction):
        if direction != "in" and edge.subject in nodes:
            yield _Hop(depth, edge.subject, edge.object, edge)
        elif direction != "out" and edge.object in nodes:
            yield _Hop(depth, edge.object, edge.subject, edge)


def _breadth_first(graph: Graph, start: int, direction: Direction, most: int) -> Iterator[_Hop]:
    seen, frontier = {start}, {start}
    for depth in range(1, most + 1):
        if not frontier:
            return
        hops, frontier = _hops(graph, frontier, direction, depth), set()
        for hop in hops:
            if hop.node not in seen:
                seen.add(hop.node)
                frontier.add(hop.node)
                yield hop


def _steps(graph: Graph, start: int, hops: list[_Hop]) -> tuple[Node, list[Step]]:
    nodes = show_nodes(graph, [start, *(end for hop in hops for end in hop.edge[1:])])
    steps = []
    for hop in hops:
        edge = show_edge(graph, hop.edge, nodes)
        steps.append(
            Step(
                text=f"{nodes[hop.edge.subject].label} {edge.type} {nodes[hop.edge.object].label}",
                depth=hop.depth,
                direction="out" if hop.origin == hop.edge.subject else "in",
                node=nodes[hop.node],
                relation=edge,
            )
        )
    return nodes[start], steps


@operation("read", workflow=True)
def neighbors(
    snapshot: Snapshot,
    *,
    node: NodeName,
    direction: Direction = "both",
    types: Types = None,
    limit: Limit = 50,
    offset: Offset = 0,
    **weighing: Unpack[Weighing],
) -> Neighbors:
    """Show an entity with its observations, and list its relations with the record at each end.

    Call it to learn what is known of a person or thing and what it is connected to. To find an
    entity whose name you lack, use `recall`.
    """
    graph = graph_of(snapshot, weighing, types)
    seq = lookup.node_in_view(graph, node)
    hops = [*_hops(graph, {seq}, direction, 1)]
    start, steps = _steps(graph, seq, hops[offset : offset + limit])
    entity = None
    if start.kind == EntityBody.KIND and not offset:
        event, _, standing = graph.load(seq, EntityBody)
        entity = profile.show_entity(graph, event, standing)
    rest = next_offset(offset, len(steps), len(hops))
    return Neighbors(items=steps, total=len(hops), next_offset=rest, start=start, entity=entity)


@operation("read")
def traverse(
    snapshot: Snapshot,
    *,
    node: NodeName,
    depth: Depth = 2,
    direction: Direction = "both",
    types: Types = None,
    limit: Limit = 100,
    offset: Offset = 0,
    **weighing: Unpack[Weighing],
) -> Walk:
    """List every record within `depth` relations of a node, nearest first, each once.

    Call it to see what a thing is connected to at a distance, such as all that depends on it.
    """
    graph = graph_of(snapshot, weighing, types)
    seq = lookup.node_in_view(graph, node)
    hops = [*_breadth_first(graph, seq, direction, depth)]
    start, steps = _steps(graph, seq, hops[offset : offset + limit])
    rest = next_offset(offset, len(steps), len(hops))
    return Walk(items=steps, total=len(hops), next_offset=rest, start=start)


@operation("read")
def path(
    snapshot: Snapshot,
    *,
    start: NodeName,
    end: NodeName,
    depth: Depth = 100,
    direction: Direction = "both",
    types: Types = None,
    **weighing: Unpack[Weighing],
) -> Route:
    """Find a shortest run of relations between two records.

    Call it to learn how two things are connected. `found` is false if nothing within `depth` does.
    """
    graph = graph_of(snapshot, weighing, types)
    first, last = lookup.node_in_view(graph, start), lookup.node_in_view(graph, end)
    reached: dict[int, _Hop] = {}
    for hop in _breadth_first(graph, first, direction, 0 if first == last else depth):
        reached[hop.node] = hop
        if hop.node == last:
            break
    hops, at = [], last
    while at in reached:
        hops.append(reached[at])
        at = reached[at].origin
    origin, steps = _steps(graph, first, hops[::-1])
    return Route(found=at == first, start=origin, steps=steps)
