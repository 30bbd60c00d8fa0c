"""The graph as the MCP memory server has it: names and strings, with no ids, times or trust."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from ...ledger.kinds.graph import EntityBody, ObservationBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.graph import Graph
from ...text.folding import fold, squash
from ..core.arguments import Name, Project, Recording, Text, doc
from ..records.retraction import retract
from . import lookup
from .arguments import writers_graph
from .entities import record_entity, retract_entity
from .nodes import type_of
from .relations import link, relations_between

ACTOR = "memory-server"


class Shape(msgspec.Struct, frozen=True, rename="camel"):
    pass


class FlatEntity(Shape, frozen=True):
    name: Annotated[Name, doc("The entity's name.")]
    entity_type: Annotated[Name, doc("Such as person, service or place.")]
    observations: Annotated[list[Text], doc("Statements about it, one each.")]


class FlatRelation(Shape, frozen=True):
    subject: Annotated[Name, doc("The entity that it starts from.")] = msgspec.field(name="from")
    to: Annotated[Name, doc("The entity that it points to.")]
    relation_type: Annotated[Name, doc("In the active voice: `works_at`.")]


class Addition(Shape, frozen=True):
    entity_name: Name
    contents: list[Text]


class Added(Shape, frozen=True):
    entity_name: str
    added_observations: list[str]


class Deletion(Shape, frozen=True):
    entity_name: Name
    observations: list[str]


class Entities(Shape, frozen=True):
    entities: list[FlatEntity]


class Relations(Shape, frozen=True):
    relations: list[FlatRelation]


class Results(Shape, frozen=True):
    results: list[Added]


class Retracted(Shape, frozen=True):
    success: bool
    message: str


class FlatGraph(Shape, frozen=True):
    entities: list[FlatEntity]
    relations: list[FlatRelation]


def _recording(project: str) -> Recording:
    return {"project": project, "actor": ACTOR}


def _graph(snapshot: Snapshot, project: str) -> Graph:
    return writers_graph(snapshot, {"project": project})


def _observed(
    graph: Graph, node: int, saying: Sequence[str] | None = None
) -> list[tuple[str, str]]:
    """Each observation's id and content."""
    loaded = map(graph.load_detail, graph.details(node, ObservationBody.KIND, saying=saying))
    return [(one.id, body.content) for one, body in loaded if isinstance(body, ObservationBody)]


def create_entities(
    transaction: Transaction, *, entities: list[FlatEntity], project: Project
) -> Entities:
    """Record new entities, and return them. A name that exists already is left as it is."""
    created = []
    for one in entities:
        if not lookup.find_entity(_graph(transaction, project), one.name, or_scheduled=True):
            said = [*dict.fromkeys(one.observations)]
            record_entity(
                transaction,
                name=one.name,
                type=one.entity_type,
                observations=said,
                **_recording(project),
            )
            created.append(FlatEntity(one.name, one.entity_type, said))
    return Entities(created)


def create_relations(
    transaction: Transaction, *, relations: list[FlatRelation], project: Project
) -> Relations:
    """Relate entities that exist, and return the relations that are new."""
    created = []
    for one in relations:
        size = transaction.size
        link(
            transaction,
            type=one.relation_type,
            subject=one.subject,
            object=one.to,
            **_recording(project),
        )
        if transaction.size > size:
            created.append(one)
    return Relations(created)


def add_observations(
    transaction: Transaction, *, observations: list[Addition], project: Project
) -> Results:
    """Add observations to entities that exist, and return those that are new."""
    results = []
    for one in observations:
        graph = _graph(transaction, project)
        entity, _ = lookup.named_entity(graph, one.entity_name)
        held = {content for _, content in _observed(graph, entity.seq, one.contents)}
        new = [content for content in dict.fromkeys(one.contents) if content not in held]
        record_entity(transaction, name=entity.id, observations=new, **_recording(project))
        results.append(Added(one.entity_name, new))
    return Results(results)


def delete_entities(
    transaction: Transaction, *, entityNames: list[Name], project: Project
) -> Retracted:
    """Retract entities with their observations and relations. History keeps them."""
    names, count = [*dict.fromkeys(entityNames)], 0
    for name in names:
        if entity := lookup.find_entity(_graph(transaction, project), name):
            retract_entity(transaction, entity=entity.id, **_recording(project))
            count += 1
    return _retracted("entities", count, len(names))


def delete_observations(
    transaction: Transaction, *, deletions: list[Deletion], project: Project
) -> Retracted:
    """Retract observations, each given by its exact text. History keeps them."""
    asked = dict.fromkeys((one.entity_name, said) for one in deletions for said in one.observations)
    count = 0
    for name, said in asked:
        graph = _graph(transaction, project)
        entity = lookup.find_entity(graph, name)
        held = _observed(graph, entity.seq, [said]) if entity else []
        count += _retract_all(transaction, [one for one, content in held if content == said])
    return _retracted("observations", count, len(asked))


def delete_relations(
    transaction: Transaction, *, relations: list[FlatRelation], project: Project
) -> Retracted:
    """Retract relations. History keeps them."""
    asked, count = dict.fromkeys(relations), 0
    for one in asked:
        graph = _graph(transaction, project)
        first, second = lookup.find_entity(graph, one.subject), lookup.find_entity(graph, one.to)
        if first and second:
            held = relations_between(graph, first.seq, second.seq, one.relation_type)
            count += _retract_all(transaction, [event.id for event in held])
    return _retracted("relations", count, len(asked))


def _retract_all(transaction: Transaction, ids: list[str]) -> bool:
    for one in ids:
        retract(transaction, id=one, actor=ACTOR)
    return bool(ids)


def _retracted(what: str, count: int, asked: int) -> Retracted:
    absent = f" {asked - count} did not exist." if count < asked else ""
    return Retracted(
        True,
        f"Retracted {count} of {asked} {what}.{absent} Retracted records stay in the ledger's "
        "history; only `tallybook erase` destroys them.",
    )


def read_graph(snapshot: Snapshot, *, project: Project) -> FlatGraph:
    """Read every entity, and every relation between entities."""
    graph = _graph(snapshot, project)
    return _with_relations(graph, {seq: _entity(graph, seq) for seq in graph.entities()})


def search_nodes(
    snapshot: Snapshot,
    *,
    query: Annotated[str, doc("Text to find in names, types and observations.")],
    project: Project,
) -> FlatGraph:
    """Find the entities that hold some text, whatever its case or accents, with their relations."""
    graph, lowered = _graph(snapshot, project), query.lower()
    # Folding drops symbols, and a query of nothing else would then match everything.
    folded = fold(query) if squash(query) else None

    def matches(text: str) -> bool:
        return lowered in text.lower() or (folded is not None and folded in fold(text))

    every = ((seq, _entity(graph, seq)) for seq in graph.entities())
    found = {
        seq: one
        for seq, one in every
        if any(map(matches, (one.name, one.entity_type, *one.observations)))
    }
    return _with_relations(graph, found)


def open_nodes(snapshot: Snapshot, *, names: list[str], project: Project) -> FlatGraph:
    """Read entities by name, with their relations. Unknown names are skipped."""
    graph = _graph(snapshot, project)
    seqs = {event.seq for name in names if (event := lookup.find_entity(graph, name))}
    return _with_relations(graph, {seq: _entity(graph, seq) for seq in sorted(seqs)})


def _entity(graph: Graph, seq: int) -> FlatEntity:
    _, body, _ = graph.load(seq, EntityBody)
    said = dict.fromkeys(content for _, content in _observed(graph, seq))
    return FlatEntity(body.name, type_of(graph, seq, body), [*said])


def _with_relations(graph: Graph, entities: dict[int, FlatEntity]) -> FlatGraph:
    def name_of(seq: int) -> str | None:
        held = entities.get(seq) or graph.snapshot.event(seq).body
        return held.name if isinstance(held, FlatEntity | EntityBody) else None

    relations = [
        FlatRelation(subject, target, graph.load_relation(edge)[1].type)
        for edge in graph.edges(entities)
        if (subject := name_of(edge.subject)) and (target := name_of(edge.object))
    ]
    return FlatGraph([*entities.values()], [*dict.fromkeys(relations)])
