"""The `tidy` operation: the repairs that need no judgement, and the sweep."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Literal, Unpack

from blake3 import blake3
from msgspec.structs import replace

from ...ledger.base.errors import Conflict
from ...ledger.event import encode_json
from ...ledger.kinds.base import DEFAULT_PROJECT, Scope, Scoped
from ...ledger.kinds.graph import UNTYPED, EntityBody, MergeBody, RelationBody
from ...ledger.transaction import Transaction
from ...projections.state.conflicts import is_same_value
from ...projections.state.graph import DETAIL_KINDS, Graph
from ...projections.state.standing import moment_of, standing_of
from ...projections.state.view import View
from ...projections.tables import containers, records, ties
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Selection
from ..core import writing
from ..core.arguments import Actor, InScope, Limit, Name, Offset, doc
from ..core.operation import operation
from ..core.results import Page, Result, next_offset
from ..records.retraction import retract
from . import lookup
from .entities import merge
from .nodes import LABEL_CHARS, adjacency
from .profile import Description, describe_entity
from .survey import DISTINCT


class Repair(Result, frozen=True, kw_only=True):
    """`into` is the entity that a merge keeps."""

    action: Literal["retract", "merge"]
    id: str
    text: str
    reason: str
    into: str | None = None


class Repairs(Page[Repair], frozen=True, kw_only=True):
    """`plan` names exactly these repairs: pass it as `apply` to make them."""

    plan: str
    applied: bool


@operation("write")
def tidy(
    transaction: Transaction,
    *,
    root: Annotated[
        Name | None, doc("Also sweep: retract every entity with no path to this one.")
    ] = None,
    apply: Annotated[Name | None, doc("The `plan` of a preview. Default: only preview.")] = None,
    actor: Actor = None,
    limit: Limit = 100,
    offset: Offset = 0,
    **scope: Unpack[InScope],
) -> Repairs:
    """Preview the safe repairs, then make them in one commit. Nothing is erased.

    Call it after `worklist`. It merges entities whose names differ only in case or spacing, and
    retracts what belongs to a retracted record. The scope includes narrower scopes.
    """
    project = scope.get("project", DEFAULT_PROJECT)
    scopes = ScopeFilter(project, scope.get("user"), scope.get("agent"), scope.get("run"))
    moment = moment_of(transaction)
    graph, code = Graph(View(transaction, scopes, moment)), containers.mapped(transaction.db)
    # A path, or a word that two entities are distinct, counts whoever recorded it.
    whole = Graph(View(transaction, ScopeFilter(project), moment))
    entities = [seq for seq in graph.entities() if seq not in code]
    merges = [*_merges(graph, whole, entities)]
    lost = set() if root is None else set(entities) - _reached(graph, whole, root, merges)
    repairs = [
        *(_merge(graph, *pair) for pair in merges if pair[0] not in lost),
        *_sweep(graph, lost),
        *_loose_ends(graph, code, lost),
    ]
    plan = blake3(encode_json([(one.id, one.into) for one in repairs])).hexdigest(6)
    if apply not in (None, plan):
        raise Conflict("These are not the repairs that were previewed. Preview them again.")
    for repair in repairs if apply else ():
        _make(transaction, repair, actor)
    shown = repairs[offset : offset + limit]
    rest = next_offset(offset, len(shown), len(repairs))
    return Repairs(
        items=shown, total=len(repairs), next_offset=rest, plan=plan, applied=bool(apply)
    )


def _merges(graph: Graph, whole: Graph, entities: list[int]) -> Iterator[tuple[int, int]]:
    """Each duplicate with the oldest of its name. Punctuation counts: C is not C++."""
    named: dict[tuple[Scope, str], list[int]] = defaultdict(list)
    for seq in entities:
        body = graph.load(seq, EntityBody)[1]
        named[body.scope(), " ".join(body.name.lower().split())].append(seq)
    distinct = {end for edge in Graph(whole.view, types=[DISTINCT]).edges() for end in edge[1:]}
    for group in named.values():
        is_suspect = len(group) > 1 and distinct.isdisjoint(group)
        if is_suspect and _agree([describe_entity(graph, seq) for seq in group]):
            yield from ((seq, group[0]) for seq in group[1:])


def _agree(descriptions: list[Description]) -> bool:
    said: dict[str, object] = {}
    return len({one.type for one in descriptions} - {UNTYPED}) < 2 and all(
        is_same_value(said.setdefault(key, value), value)
        for one in descriptions
        for key, value in one.properties.items()
    )


def _reached(graph: Graph, whole: Graph, root: str, merges: list[tuple[int, int]]) -> set[int]:
    joined = adjacency([*whole.edges(), *(ties.Tie(0, *pair) for pair in merges)])
    reached = {whole.node_of(lookup.node_in_view(graph, root))}
    frontier = set(reached)
    while frontier := {other for seq in frontier for other in joined.get(seq, ())} - reached:
        reached |= frontier
    return reached


def _sweep(graph: Graph, lost: set[int]) -> Iterator[Repair]:
    for seq in graph.members(*sorted(lost)):
        yield _repair(graph, seq, "It has no path to the root.")


def _loose_ends(graph: Graph, code: set[int], lost: set[int]) -> Iterator[Repair]:
    snapshot, view = graph.snapshot, graph.view
    held = ties.find(snapshot.db, view.holding(RelationBody.KIND, MergeBody.KIND, *DETAIL_KINDS))
    ends = {end for tie in held for end in tie[1:]}
    live = set(records.find(snapshot.db, Selection(seqs=[*ends], holding_at=view.moment)))
    # A link to code that has gone is what puts a record on the worklist, so it stays.
    ended = {
        seq
        for seq in ends - live - code
        if standing_of(snapshot, snapshot.header(seq), view.moment).ended_at is not None
    }
    swept = set(graph.members(*lost))
    for tie in held:
        if not ended.isdisjoint(tie[1:]):
            yield _repair(graph, tie.seq, "It belongs to a record that has ended.")
        elif not swept.isdisjoint(tie[1:]):
            yield _repair(graph, tie.seq, "It belongs to an entity with no path to the root.")


def _merge(graph: Graph, duplicate: int, kept: int) -> Repair:
    event, body, _ = graph.load(kept, EntityBody)
    reason = "The names differ only in case or spacing."
    repair = _repair(graph, duplicate, reason)
    return replace(repair, action="merge", into=event.id, text=f"{repair.text} into {body.name}")


def _repair(graph: Graph, seq: int, reason: str) -> Repair:
    event, body, _ = graph.load(seq, Scoped)
    text = body.display_text()
    text = text if len(text) <= LABEL_CHARS else f"{text[:LABEL_CHARS]}…"
    return Repair(action="retract", id=event.id, text=text, reason=reason)


def _make(transaction: Transaction, repair: Repair, actor: str | None) -> None:
    if repair.into is None:
        retract(transaction, id=repair.id, reason=repair.reason, actor=actor)
        return
    body = writing.surviving(transaction, repair.into, EntityBody)[1]
    scope = InScope(project=body.project, user=body.user, agent=body.agent, run=body.run)
    merge(
        transaction, entity=repair.id, into=repair.into, reason=repair.reason, actor=actor, **scope
    )
