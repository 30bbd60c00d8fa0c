"""The whole graph at once, for drawing and for export."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from msgspec import Meta

from ...ledger.base.errors import InvalidInput, misplaced
from ...ledger.event import Event
from ...ledger.kinds import kinds_with
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import DetailBody, EntityBody
from ...ledger.snapshot import Snapshot
from ...projections.state.graph import DETAIL_KINDS, Graph
from ...projections.tables import links, records, ties
from ...projections.tables.ties import Tie
from ..core.arguments import Name, Weighing, doc
from ..core.operation import operation
from ..core.results import Result
from .arguments import Types, graph_of
from .nodes import Edge, Node, adjacency, element, show_edge, show_node
from .todo_edges import todo_edges

NODE_KINDS = kinds_with("dialogue", "record")
_EVIDENCE_LINKS = ("cites", "covers", "carries")

Kinds = Annotated[
    Sequence[Name] | None,
    doc("The kinds of record that are nodes even when nothing links them. Default: entity."),
]
Most = Annotated[int, Meta(ge=1, le=1_000_000)]


class Overview(Result, frozen=True, kw_only=True):
    """`note` says what was left out, if anything was."""

    nodes: list[Node]
    edges: list[Edge]
    nodes_total: int
    edges_total: int
    note: str | None


def nodes_of_kinds(graph: Graph, kinds: Sequence[str]) -> set[int]:
    if unknown := [kind for kind in kinds if kind not in NODE_KINDS]:
        raise InvalidInput(f"{unknown[0]!r} is not a kind of node. Use {', '.join(NODE_KINDS)}.")
    found = set(graph.entities() if EntityBody.KIND in kinds else ())
    if others := [kind for kind in kinds if kind != EntityBody.KIND]:
        found |= graph.trusted(records.find(graph.snapshot.db, graph.view.holding(*others)))
    return found


@operation("read")
def graph(
    snapshot: Snapshot,
    *,
    kinds: Kinds = None,
    types: Types = None,
    evidence: Annotated[bool, doc("Also join records to what they cite, cover or carry.")] = False,
    max_nodes: Annotated[Most, doc("Above this, the best connected nodes are kept.")] = 1_000,
    max_edges: Annotated[Most, doc("Above this, the newest edges are kept.")] = 20_000,
    **weighing: Unpack[Weighing],
) -> Overview:
    """Return the graph's nodes and edges, the best connected nodes first.

    Call it to draw or export the graph. To answer a question, `neighbors` and `traverse` cost less.
    """
    held = graph_of(snapshot, weighing, types)
    relations = held.edges()
    by_key = todo_edges(held) if evidence else {}
    citations = (_citations(held) if evidence else {}) | by_key
    joined = adjacency([*relations, *citations])
    every = nodes_of_kinds(held, kinds or [EntityBody.KIND]) | joined.keys()
    degrees = {seq: len(joined.get(seq, ())) for seq in every}
    kept = sorted(every, key=lambda seq: (-degrees[seq], seq))[:max_nodes]
    nodes = {seq: show_node(held, seq, degrees[seq]) for seq in kept}
    between = sorted(
        tie for tie in (*relations, *citations) if tie.subject in nodes and tie.object in nodes
    )
    edges = [
        _evidence_edge(held, tie, citations[tie], nodes, is_proved=tie in by_key)
        if tie in citations
        else show_edge(held, tie, nodes)
        for tie in between[-max_edges:]
    ]
    notes = []
    if len(nodes) < len(every):
        notes.append(
            f"These are the {len(nodes):,} best connected of {len(every):,} nodes. "
            "Raise `max_nodes` for the rest."
        )
    if len(edges) < len(between):
        notes.append(
            f"These are the {len(edges):,} newest of the {len(between):,} edges between them. "
            "Raise `max_edges` for the rest."
        )
    return Overview(
        nodes=[*nodes.values()],
        edges=edges,
        nodes_total=len(every),
        edges_total=len(relations) + len(citations),
        note=" ".join(notes) or None,
    )


def _citations(held: Graph) -> dict[Tie, str]:
    """Each link's type. What an entity's details cite counts as the entity's."""
    db, view = held.snapshot.db, held.view
    seqs = held.trusted(records.find(db, view.holding(*NODE_KINDS)))
    node = held.nodes_of(seqs)
    details = [tie for tie in ties.find(db, view.holding(*DETAIL_KINDS)) if tie.subject in node]
    trusted = held.trusted(tie.seq for tie in details)
    node |= {tie.seq: node[tie.subject] for tie in details if tie.seq in trusted}
    erasures = held.snapshot.controls.erasures
    return {
        Tie(seq, node[seq], node[erasures.latest_form(target)]): link_type
        for target, link_type, seq in links.incoming(db, erasures.with_originals(node))
        if link_type in _EVIDENCE_LINKS and seq in node
    }


def _evidence_edge(
    held: Graph, tie: Tie, link_type: str, nodes: dict[int, Node], *, is_proved: bool
) -> Edge:
    event, body, _ = held.load(tie.seq, Scoped)
    linked = [*map(held.snapshot.controls.erasures.latest_form, event.header.linked(link_type))]
    targets = map(held.snapshot.event, linked)
    if _node_for(held, event) != tie.subject or not (
        is_proved
        or tie.object in linked
        or any(_node_for(held, target) == tie.object for target in targets)
    ):
        raise misplaced(event.id)
    return Edge(
        kind="evidence",
        subject=nodes[tie.subject].id,
        type=link_type,
        object=nodes[tie.object].id,
        **element(held, event, body),
    )


def _node_for(held: Graph, event: Event) -> int:
    is_detail = isinstance(event.body, DetailBody)
    return held.node_of(event.header.linked("about")[0] if is_detail else event.seq)
