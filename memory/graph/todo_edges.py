"""How to-dos are joined in the graph. They name each other by key, so no header has these links."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...ledger.base.errors import misplaced
from ...ledger.kinds import kinds_with
from ...ledger.kinds.todos import CLOSED, OPEN
from ...projections.state.graph import Graph
from ...projections.state.todos import Todos
from ...projections.tables import links, records
from ...projections.tables.ties import Tie


def todo_edges(graph: Graph) -> dict[Tie, str]:
    """Each edge's type. A tie's seq is its subject's."""
    found = [*_joined(graph)]
    ends = {end for subject, _, target in found for end in (subject, target)}
    shown = graph.trusted(records.find(graph.snapshot.db, _holding(graph, ends))) if ends else ()
    return {
        Tie(subject, subject, target): edge_type
        for subject, edge_type, target in found
        if subject in shown and target in shown
    }


def _holding(graph: Graph, seqs: set[int]) -> records.Selection:
    return replace(graph.view.holding(*kinds_with("dialogue", "record")), seqs=[*seqs])


def _joined(graph: Graph) -> Iterator[tuple[int, str, int]]:
    snapshot, seen = graph.snapshot, Todos(graph.view)
    every = [*map(seen.load, seen.rows(OPEN + CLOSED))]
    seqs = {body.key: event.seq for event, body in every}
    for event, body in every:
        named = [("subtask_of", body.parent), ("followed_by", body.successor)]
        named += [("blocked_by", key) for key in body.blocked_by]
        yield from ((event.seq, edge_type, seqs[key]) for edge_type, key in named if key in seqs)
        if holder := seen.list_named(body.project, body.list):
            yield event.seq, "in_list", holder.event.seq
        # What cites an earlier version cites the to-do.
        versions = records.versions_of(snapshot.db, [event.header.slot or 0], event.seq - 1)
        for target, link, seq in links.incoming(snapshot.db, versions):
            if link == "cites" and (citing := snapshot.header(seq)).slot != event.header.slot:
                if target not in citing.linked(link):
                    raise misplaced(citing.id)
                yield seq, link, event.seq
    for event, listed in seen.lists.values():
        if holder := seen.list_named(listed.project, listed.parent):
            yield event.seq, "in_list", holder.event.seq
