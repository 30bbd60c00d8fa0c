"""What the ledger holds from other writers, which an import adds to and does not repeat."""

from ...ledger.event import Event, seq_of
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import (
    UNTYPED,
    AliasBody,
    EntityBody,
    ObservationBody,
    RelationBody,
    RevisionBody,
)
from ...ledger.kinds.records import MemoryBody
from ...ledger.transaction import Transaction
from ...memory.graph import lookup, profile
from ...memory.graph.arguments import writers_graph
from ...memory.graph.relations import relations_between
from ...memory.records.memories import identical_memory
from ...projections.state.conflicts import is_same_value
from ...projections.state.graph import Graph
from ...projections.tables import records


class Holdings:
    """A question to the graph flushes the commit, so it is asked only where it could matter."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._size = transaction, transaction.size
        entities = records.Selection(kinds=[EntityBody.KIND])
        self._has_entities = bool(records.find(transaction.db, entities, limit=1))

    def entity(self, body: EntityBody) -> Event | None:
        if not self._has_entities:
            return None
        return lookup.find_entity(self._graph(body), body.name, or_scheduled=True)

    def already_says(self, entity: Event, body: EntityBody) -> bool:
        held = profile.describe_entity(self._graph(body), entity.seq)
        return body.type in (UNTYPED, held.type) and all(
            name in held.properties and is_same_value(value, held.properties[name])
            for name, value in body.properties.items()
        )

    def twin(self, body: Scoped, start: int | None, end: int | None) -> Event | None:
        if isinstance(body, MemoryBody):
            return identical_memory(self._transaction, body, start, end)
        if isinstance(body, ObservationBody) and self._was_here(body.about):
            graph = self._graph(body)
            node = graph.node_of(seq_of(body.about))
            for tie in graph.details(node, body.KIND, saying=[body.content]):
                if profile.show_observation(graph, tie).content == body.content:
                    return self._transaction.event(tie.seq)
        if isinstance(body, AliasBody) and self._was_here(body.about):
            return lookup.find_entity(self._graph(body), body.alias, or_scheduled=True)
        if isinstance(body, RelationBody) and self._was_here(body.subject, body.object):
            ends = seq_of(body.subject), seq_of(body.object)
            for event in relations_between(self._graph(body), *ends, body.type):
                if (
                    isinstance(event.body, RelationBody)
                    and is_same_value(event.body.properties, body.properties)
                    and (start in (None, event.header.start) and end == event.header.valid_to)
                ):
                    return event
        return None

    def _was_here(self, *ids: str) -> bool:
        return all(seq_of(one) <= self._size for one in ids)

    def _graph(self, body: Scoped) -> Graph:
        return writers_graph(
            self._transaction,
            {"project": body.project, "user": body.user, "agent": body.agent, "run": body.run},
        )


def as_revision(body: EntityBody, entity_id: str, name: str) -> RevisionBody:
    shared = {field: getattr(body, field) for field in Scoped.__struct_fields__}
    type = None if body.type == UNTYPED else body.type
    return RevisionBody(about=entity_id, name=name, type=type, properties=body.properties, **shared)
