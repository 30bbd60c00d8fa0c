"""Listing entities and their observations."""

from typing import Annotated, Unpack

from ...ledger.kinds.graph import EntityBody
from ...ledger.snapshot import Snapshot
from ..core.arguments import Limit, Name, Offset, Weighing, doc
from ..core.operation import operation
from ..core.results import Page, page
from . import lookup, profile
from .arguments import EntityName, graph_of
from .nodes import type_of
from .results import Entity, Observation


@operation("read")
def entities(
    snapshot: Snapshot,
    *,
    name: Annotated[Name | None, doc("Only the entity with this name or alias.")] = None,
    type: Annotated[Name | None, doc("Only entities of this type.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    **weighing: Unpack[Weighing],
) -> Page[Entity]:
    """List entities with their aliases and observations, oldest first.

    Call it to browse the graph or to fetch one entity by name. To search, use `recall`.
    """
    graph = graph_of(snapshot, weighing)
    if name is None:
        seqs = graph.entities()
    else:
        named = lookup.find_entity(graph, name)
        seqs = [*graph.trusted([named.seq])] if named else []
    if type is not None:
        seqs = [seq for seq in seqs if type_of(graph, seq, graph.load(seq, EntityBody)[1]) == type]
    loaded = (graph.load(seq, EntityBody) for seq in seqs[offset : offset + limit])
    shown = [profile.show_entity(graph, event, standing) for event, _, standing in loaded]
    return page(shown, len(seqs), offset)


@operation("read")
def observations(
    snapshot: Snapshot,
    *,
    entity: EntityName,
    limit: Limit = 100,
    offset: Offset = 0,
    **weighing: Unpack[Weighing],
) -> Page[Observation]:
    """List an entity's observations, oldest first, each with its own provenance and trust.

    Call it when an entity has more observations than were shown with it.
    """
    graph = graph_of(snapshot, weighing)
    found = profile.observation_ties(graph, lookup.node_in_view(graph, entity))
    shown = [profile.show_observation(graph, tie) for tie in found[offset : offset + limit]]
    return page(shown, len(found), offset)
