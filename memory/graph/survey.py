"""Finding what needs tidying in one view, by seq."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...ledger.base import progress
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.graph import UNTYPED, AliasBody, EntityBody
from ...ledger.kinds.records import FactBody, MemoryBody
from ...projections.state import conflicts
from ...projections.state.graph import Graph
from ...projections.state.moved_on import moved_on
from ...projections.tables import containers, records, ties, trust
from ...text import similar_keys, similar_names
from ...text.folding import squash
from .nodes import adjacency, label_of, type_of
from .overview import nodes_of_kinds

HUB_NEIGHBORS = 25
HUB_SHARE = 0.05
# A relation of this type says that two entities with like names are not one.
DISTINCT = "distinct_from"


class Found(NamedTuple):
    seqs: Sequence[int]
    score: float | None = None


class Survey(NamedTuple):
    duplicates: list[Found]
    twin_keys: list[Found]
    conflicts: list[Found]
    moved_on: list[Found]
    stale: list[Found]
    hubs: list[Found]
    islands: list[Found]
    unlinked: list[Found]


def survey(graph: Graph, kinds: Sequence[str] | None, stale_days: float) -> Survey:
    db, view = graph.snapshot.db, graph.view
    # The import keeps a map of code in order, and like names and hubs are normal there.
    code, every = containers.mapped(db), graph.edges()
    edges = [edge for edge in every if code.isdisjoint(edge)]
    to_code = {end for edge in every if not code.isdisjoint(edge) for end in edge[1:]}
    joined = adjacency(edges)
    if kinds is None:
        # Notes that link to each other are a graph of their own, as in a wiki.
        memories = set(records.find(db, view.holding(MemoryBody.KIND))) if edges else set()
        is_wiki = any(memories.issuperset(edge[1:]) for edge in edges)
        kinds = [EntityBody.KIND, MemoryBody.KIND] if is_wiki else [EntityBody.KIND]
    listed = nodes_of_kinds(graph, kinds) - code
    least = max(HUB_NEIGHBORS, HUB_SHARE * len(listed | joined.keys()))
    hubs = [Found([seq], len(others)) for seq, others in joined.items() if len(others) >= least]
    islands = [
        Found(group, len(group))
        for groups in groups_by_project(graph, joined).values()
        for group in groups
        if len(group) < len(groups[0])
    ]
    stale = trust.stale(db, view.holding(FactBody.KIND), view.moment, stale_days)
    return Survey(
        duplicates=_duplicates(graph, sorted(listed)),
        twin_keys=_twin_keys(graph),
        conflicts=[Found([one.fact.seq, one.stronger.seq]) for one in conflicts.in_view(view)],
        moved_on=[Found(one[:2], 0 if one.is_gone else 1) for one in moved_on(view)],
        stale=[Found([seq]) for seq in stale],
        hubs=sorted(hubs, key=lambda hub: (-(hub.score or 0), hub.seqs)),
        islands=sorted(islands, key=lambda island: (-len(island.seqs), island.seqs)),
        unlinked=[
            Found([seq]) for seq in sorted(listed) if not joined.get(seq) and seq not in to_code
        ],
    )


def components(joined: dict[int, set[int]]) -> Iterator[list[int]]:
    seen: set[int] = set()
    for start, others in joined.items():
        if others and start not in seen:
            group = [start]
            seen.add(start)
            for seq in group:
                group += joined[seq] - seen
                seen |= joined[seq]
            yield sorted(group)


def groups_by_project(graph: Graph, joined: dict[int, set[int]]) -> dict[str, list[list[int]]]:
    """The connected groups, largest first. One project is no island of another."""
    found: dict[str, list[list[int]]] = defaultdict(list)
    only = graph.view.scope_filter.project
    for group in sorted(components(joined), key=lambda group: (-len(group), group)):
        found[only or graph.load(group[0], Scoped)[1].project].append(group)
    return found


def _twin_keys(graph: Graph) -> list[Found]:
    """Facts of one scope whose keys may name one thing. Only those that are listed are proved."""
    view, found = graph.view, []
    distinct = {frozenset(edge[1:]) for edge in Graph(view, types=[DISTINCT]).edges()}
    for scope in view.scopes:
        source, bindings = replace(view.holding(FactBody.KIND), scopes=[scope]).sql()
        facts: list[tuple[int, str]] = [
            *view.snapshot.db.execute(f"SELECT seq, key {source}", bindings)
        ]
        for first, second, score in similar_keys.twins([key for _, key in facts]):
            pair = sorted((facts[first][0], facts[second][0]))
            if frozenset(pair) not in distinct:
                found.append(Found(pair, score))
    return sorted(found, key=lambda one: (-(one.score or 0), one.seqs))


def _duplicates(graph: Graph, nodes: list[int]) -> list[Found]:
    """Within one scope and kind. Names that are merely alike must also be of one type."""
    db, view = graph.snapshot.db, graph.view
    named: dict[tuple[Scope, str], list[tuple[int, str]]] = defaultdict(list)
    bodies: dict[int, Scoped] = {}
    graph.members(*nodes)
    for done, node in enumerate(nodes, 1):
        for member in graph.members(node):
            body = graph.load(member, Scoped)[1]
            bodies.setdefault(node, body)
            named[body.scope(), body.KIND].append((node, label_of(body)))
        progress.report("Reading names", done, len(nodes))
    for tie in ties.find(db, view.holding(AliasBody.KIND)):
        alias = graph.load_detail(tie)[1]
        if isinstance(alias, AliasBody) and (node := graph.node_of(tie.subject)) in bodies:
            named[bodies[node].scope(), EntityBody.KIND].append((node, alias.alias))
    distinct = {frozenset(edge[1:]) for edge in Graph(view, types=[DISTINCT]).edges()}
    scores: dict[tuple[int, int], float] = {}
    for labels in named.values():
        for first, second, score in similar_names.similar([label for _, label in labels]):
            a, b = sorted((labels[first][0], labels[second][0]))
            types = {squash(type_of(graph, seq, bodies[seq])) for seq in (a, b)} - {UNTYPED}
            if a != b and (score == 1 or len(types) < 2) and frozenset((a, b)) not in distinct:
                scores.setdefault((a, b), score)
    return [Found(pair, scores[pair]) for pair in sorted(scores, key=lambda p: (-scores[p], p))]
