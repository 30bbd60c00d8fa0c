"""The `worklist` operation."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from msgspec import Meta

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import DEFAULT_PROJECT, Scoped
from ...ledger.snapshot import Snapshot
from ...projections.state.graph import Graph
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Moment
from ...projections.tables.trust import HALF_LIFE_DAYS
from ..core.arguments import AsOf, HalfLife, InScope, KnownAt, Limit, Offset, Time, doc
from ..core.operation import operation
from ..core.results import Result, next_offset
from .checklist import Task, Tasks, checklist
from .fixes import Fixes, scope_fields
from .nodes import Node, node_of_record, show_nodes
from .overview import Kinds
from .survey import Found, survey
from .trend import TrendPoint, trend_table, trend_until

_ISLAND_NODES_SHOWN = 12


class Worklist(Result, frozen=True, kw_only=True):
    """`limit` and `offset` apply to each section. `markdown` is the same as a checklist."""

    total: int
    duplicates: Tasks
    twin_keys: Tasks
    conflicts: Tasks
    moved_on: Tasks
    stale: Tasks
    hubs: Tasks
    islands: Tasks
    unlinked: Tasks
    markdown: str
    trend: Sequence[TrendPoint] = ()


@operation("read")
def worklist(
    snapshot: Snapshot,
    *,
    since: Annotated[int | Time | None, doc("Show the change since this time or seq.")] = None,
    trend: Annotated[bool, doc("Also count the tasks of a day and 1, 2, 4, 8 weeks ago.")] = False,
    kinds: Kinds = None,
    stale_days: Annotated[
        Annotated[float, Meta(ge=0, le=1e9)] | None,
        doc("A fact is stale after so many days unconfirmed. Default: one half-life."),
    ] = None,
    half_life_days: HalfLife = None,
    all_projects: Annotated[bool, doc("Cover every project.")] = False,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    limit: Limit = 25,
    offset: Offset = 0,
    **scope: Unpack[InScope],
) -> Worklist:
    """List what needs tidying: duplicates, conflicts, stale facts, hubs, islands, unlinked records.

    Call it for upkeep, and after importing code: `moved_on` has what cites code that has changed.
    It changes nothing: each task's `fixes` are calls that would. The scope is a filter that
    includes narrower scopes.
    """
    project = None if all_projects else scope.get("project", DEFAULT_PROJECT)
    scopes = ScopeFilter(project, scope.get("user"), scope.get("agent"), scope.get("run"))
    half_life = half_life_days or HALF_LIFE_DAYS
    days = half_life if stale_days is None else stale_days
    moment = moment_of(snapshot, as_of, known_at)
    graph = Graph(View(snapshot, scopes, moment), half_life_days=half_life)
    earlier: dict[str, list[Found]] = {}
    if since is not None:
        try:
            then = moment_of(snapshot, known_at=since)
        except InvalidInput as cause:
            raise InvalidInput(str(cause).replace("`known_at`", "`since`")) from None
        earlier = survey(Graph(View(snapshot, scopes, then)), kinds, days)._asdict()
    fixes = Fixes(graph)
    sections = {
        name: _tasks(graph, fixes, name, found, earlier.get(name), limit, offset)
        for name, found in survey(graph, kinds, days)._asdict().items()
    }
    total = sum(tasks.total for tasks in sections.values())
    markdown, points = checklist(sections), list[TrendPoint]()
    if trend:

        def count_at(then: Moment) -> dict[str, int]:
            found = survey(
                Graph(View(snapshot, scopes, then), half_life_days=half_life), kinds, days
            )
            return {name: len(tasks) for name, tasks in found._asdict().items()}

        counts = {name: tasks.total for name, tasks in sections.items()}
        points = trend_until(snapshot, moment, counts, count_at)
        markdown = markdown.replace("\n\n", f"\n\n{trend_table(points)}\n", 1)
    return Worklist(total=total, markdown=markdown, trend=points, **sections)


def _tasks(
    graph: Graph,
    fixes: Fixes,
    name: str,
    found: list[Found],
    earlier: list[Found] | None,
    limit: int,
    offset: int,
) -> Tasks:
    before = {_identity(name, one) for one in earlier or ()}
    now = {_identity(name, one) for one in found}
    shown = found[offset : offset + limit]
    nodes = _nodes(graph, name, shown)
    items = [
        Task(
            nodes=[nodes[seq] for seq in one.seqs[:_ISLAND_NODES_SHOWN]],
            score=nodes[one.seqs[0]].trust if name == "stale" else one.score,
            is_new=None if earlier is None else _identity(name, one) not in before,
            scope=scope_fields(graph.load(one.seqs[0], Scoped)[1]),
            fixes=fixes.of(name, one),
        )
        for one in shown
    ]
    return Tasks(
        items=items,
        total=len(found),
        next_offset=next_offset(offset, len(items), len(found)),
        new=None if earlier is None else len(now - before),
        resolved=None if earlier is None else len(before - now),
    )


def _identity(name: str, found: Found) -> Sequence[int]:
    """An island that grows is the same task."""
    return tuple(found.seqs[:1] if name == "islands" else found.seqs)


def _nodes(graph: Graph, name: str, shown: list[Found]) -> dict[int, Node]:
    if name not in ("conflicts", "moved_on"):
        return show_nodes(graph, (seq for one in shown for seq in one.seqs[:_ISLAND_NODES_SHOWN]))
    nodes = show_nodes(graph, (one.seqs[0] for one in shown))
    # The stronger fact or the symbol may have ended or be in a broader scope, and so be no node.
    for event in (graph.snapshot.event(one.seqs[1]) for one in shown):
        if isinstance(event.body, Scoped) and event.seq not in nodes:
            nodes[event.seq] = node_of_record(graph, event, event.body, 0)
    return nodes
