"""From a name, an alias or an id to a node."""

import difflib

from msgspec.structs import replace

from ...ledger.base.errors import Conflict, InvalidInput, NotFound, misplaced
from ...ledger.event import Event, is_record_id
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import AliasBody, EntityBody
from ...projections.state.graph import Graph
from ...projections.state.standing import standing_of
from ...projections.state.view import precedence
from ...projections.tables import containers, records
from ...text.folding import fold
from ..core import writing

_SUGGEST_AMONG = 2_000


def find_entity(graph: Graph, name: str, *, or_scheduled: bool = False) -> Event | None:
    """The closest scope wins, and in one scope a name beats an alias. Merges are followed."""
    view, snapshot = graph.view, graph.snapshot
    ever = replace(view.holding(EntityBody.KIND, key=name), holding_at=None)
    named = records.find(snapshot.db, ever)
    usable = graph.present(named)
    if or_scheduled and not usable:
        standings = {n: standing_of(snapshot, snapshot.header(n), view.moment) for n in named}
        usable = {seq for seq, standing in standings.items() if standing.state == "scheduled"}
    found: list[tuple[Scoped, int]] = []
    for event in map(snapshot.event, sorted(usable)):
        body = event.body
        if not (
            isinstance(body, EntityBody) and body.name == name and view.scope_filter.admits(body)
        ):
            raise misplaced(event.id)
        found.append((body, event.seq))
    for seq in records.find(snapshot.db, view.holding(AliasBody.KIND, key=name)):
        event, alias = view.load_live(seq, AliasBody, key=name)
        found += [(alias, entity) for entity in graph.present(event.header.linked("about"))]
    if not found:
        return None
    nodes = {graph.node_of(seq) for _, seq in found}
    is_layered = view.scope_filter.inherits and len({body.project for body, _ in found}) == 1
    if len(nodes) > 1 and not is_layered and len({body.scope() for body, _ in found}) > 1:
        ids = ", ".join(snapshot.header(seq).id for seq in sorted(nodes)[:10])
        raise InvalidInput(f"{name!r} names an entity in several scopes. Use an id: {ids}.")
    _, closest = max(found, key=lambda one: precedence(one[0].scope()))
    return snapshot.event(graph.node_of(closest))


def named_record(graph: Graph, name: str) -> tuple[Event, Scoped]:
    """For a write. By id, the record may be in any scope and any state but erased."""
    event = find_entity(graph, name, or_scheduled=True)
    if event is None and not is_record_id(name):
        raise _unknown(graph, name)
    event, _ = writing.surviving(graph.snapshot, event.id if event else name, Scoped)
    node = graph.snapshot.header(graph.node_of(event.seq))
    return writing.surviving(graph.snapshot, node.id, Scoped)


def named_entity(graph: Graph, name: str) -> tuple[Event, EntityBody]:
    return writing.surviving(graph.snapshot, named_record(graph, name)[0].id, EntityBody)


def refuse_ended(graph: Graph, event: Event) -> None:
    standing = standing_of(graph.snapshot, event.header, graph.view.moment)
    if standing.ended_at is not None:
        raise Conflict(
            f"{event.id} is {standing.state}. Name a record that holds, or give `valid_from` to "
            "say something of its past."
        )


def node_in_view(graph: Graph, name: str) -> int:
    """For a read."""
    if event := find_entity(graph, name):
        return event.seq
    if not is_record_id(name):
        return _symbol_ending(graph, name)
    event = graph.snapshot.by_id(name)
    if not graph.present([event.seq]):
        state = standing_of(graph.snapshot, event.header, graph.view.moment).state
        if state == "erased":
            raise NotFound(f"{name} was erased, with its relations.")
        why = "out of scope or not yet known" if state == "live" else state
        raise NotFound(f"{name} is {why}, so not in view. Check the scope, `as_of` and `known_at`.")
    return graph.node_of(event.seq)


def _symbol_ending(graph: Graph, name: str) -> int:
    """A symbol or a file of a map of code, by the end of its name."""
    db, held = graph.snapshot.db, graph.view.holding(EntityBody.KIND)
    endings = [mark + name for mark in ("::", ".", "/")]
    loaded = (graph.load(seq, EntityBody) for seq in containers.named_ending(db, held, endings))
    found = {body.name: event.seq for event, body, _ in loaded if body.within}
    found = {full: seq for full, seq in found.items() if full.endswith(endings[0])} or found
    if len(found) > 1:
        listed = ", ".join(sorted(found)[:10]) + (" and more" if len(found) > 10 else "")
        raise InvalidInput(f"{name!r} could be {len(found)} things. Name one: {listed}.")
    if not found:
        raise _unknown(graph, name)
    return graph.node_of(*found.values())


def _unknown(graph: Graph, name: str) -> NotFound:
    held = graph.view.holding(EntityBody.KIND)
    newest = records.find(graph.snapshot.db, held, records.NEWEST_FIRST, _SUGGEST_AMONG)
    bodies = (graph.snapshot.event(seq).body for seq in newest)
    known = {fold(body.name): body.name for body in bodies if isinstance(body, EntityBody)}
    close = difflib.get_close_matches(fold(name), known, 1, 0.75)
    advice = (
        f"Did you mean {known[close[0]]!r}?"
        if close
        else "Check its spelling and scope, or record it with `record_entity`."
    )
    return NotFound(f"There is no entity {name[:80]!r} in view. {advice}")
