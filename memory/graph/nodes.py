"""Nodes and edges: the brief form in which walks, the worklist and the whole graph show records."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped, SourceClass
from ...ledger.kinds.graph import EntityBody
from ...ledger.kinds.records import MemoryBody
from ...projections.state.graph import Graph
from ...projections.tables.ties import Tie
from ..core.results import Result
from .profile import describe_entity
from .results import weight

LABEL_CHARS = 120


class Element(Result, frozen=True, kw_only=True):
    id: str
    source_class: SourceClass
    trust: float
    confirmed_at: datetime | None
    recorded_at: datetime
    valid_from: datetime
    valid_to: datetime | None


class Node(Element, frozen=True, kw_only=True):
    """A record in the graph. `degree` counts the other nodes that it is joined to.

    Where `label_cut` is true, `content` has the whole text.
    """

    kind: str
    label: str
    label_cut: bool
    type: str
    degree: int


class Edge(Element, frozen=True, kw_only=True):
    """From the node `subject` to the node `object`. An evidence edge has its citing record's id."""

    kind: Literal["relation", "evidence"]
    subject: str
    type: str
    object: str
    properties: dict[str, Any] = {}


def element(graph: Graph, event: Event, body: Scoped) -> dict[str, Any]:
    header = event.header
    return {
        "id": header.id,
        "source_class": body.source_class,
        "recorded_at": clock.to_datetime(header.recorded_at),
        "valid_from": clock.to_datetime(header.start),
        "valid_to": clock.to_optional_datetime(header.valid_to),
        **weight(graph, event),
    }


def label_of(body: Scoped) -> str:
    return (body.key if isinstance(body, MemoryBody) else None) or body.display_text()


def type_of(graph: Graph, seq: int, body: Scoped) -> str:
    if isinstance(body, EntityBody) and (seq in graph.revised or len(graph.members(seq)) > 1):
        return describe_entity(graph, seq).type
    return body.type if isinstance(body, EntityBody | MemoryBody) else body.KIND


def show_node(graph: Graph, seq: int, degree: int) -> Node:
    event, body, _ = graph.load(seq, Scoped)
    return node_of_record(graph, event, body, degree)


def node_of_record(graph: Graph, event: Event, body: Scoped, degree: int) -> Node:
    label = label_of(body)
    # A name is how callers ask for an entity, so it is never cut.
    is_cut = len(label) > LABEL_CHARS and not isinstance(body, EntityBody)
    return Node(
        kind=body.KIND,
        label=f"{label[:LABEL_CHARS]}…" if is_cut else label,
        label_cut=is_cut,
        type=type_of(graph, event.seq, body),
        degree=degree,
        **element(graph, event, body),
    )


def show_nodes(graph: Graph, seqs: Iterable[int]) -> dict[int, Node]:
    wanted = [*dict.fromkeys(seqs)]
    joined = adjacency(graph.edges(wanted))
    return {seq: show_node(graph, seq, len(joined.get(seq, ()))) for seq in wanted}


def show_edge(graph: Graph, tie: Tie, nodes: dict[int, Node]) -> Edge:
    event, body = graph.load_relation(tie)
    subject, target = (
        nodes[end].id if end in nodes else graph.snapshot.header(end).id for end in tie[1:]
    )
    return Edge(
        kind="relation",
        subject=subject,
        type=body.type,
        object=target,
        properties=body.properties,
        **element(graph, event, body),
    )


def adjacency(edges: Iterable[Tie]) -> dict[int, set[int]]:
    """Each end's other nodes, whatever the direction."""
    joined: dict[int, set[int]] = {}
    for _, subject, target in edges:
        joined.setdefault(subject, set())
        joined.setdefault(target, set())
        if subject != target:
            joined[subject].add(target)
            joined[target].add(subject)
    return joined
