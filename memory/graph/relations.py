"""Linking and unlinking."""

from typing import Annotated, Any, Unpack

from ...ledger.base.errors import NotFound
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import EntityBody, RelationBody
from ...ledger.transaction import Transaction
from ...projections.state.conflicts import is_same_value
from ...projections.state.graph import Graph
from ...projections.state.sentences import text_of
from ...projections.state.standing import standing_of
from ...projections.tables import ties
from ...projections.tables.names import ScopeFilter
from ...text.blanks import filled
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    InEpisode,
    Name,
    Recording,
    Text,
    Time,
    ValidFrom,
    ValidTo,
    doc,
)
from ..core.operation import operation
from ..core.results import Page, as_record, page
from ..records.retraction import retract
from . import lookup
from .arguments import NodeName, Properties, RelationType, provenance_in, writers_graph
from .repeats import Times, graph_when, has_times, renew, standing_twin
from .results import Relation, weight

EndedAt = Annotated[Time | None, doc("When it stopped being true (ISO 8601). Default: now.")]
Why = Annotated[Text | None, doc("Why it is no longer true.")]


def relation_body(subject: Event, type: str, object: Event, **fields: Any) -> RelationBody:
    """`fields` are the body's others: scope, provenance, episode and properties."""
    scope = Scoped(**{k: v for k, v in fields.items() if k != "properties"}).scope()
    sees = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True).admits
    # A relation copies an end's name only if its own readers may see that entity. Otherwise a
    # shared relation would show one user's name to all.
    names = [
        end.name if isinstance(end, EntityBody) and sees(end) else None
        for end in (subject.body, object.body)
    ]
    return RelationBody(
        subject=subject.id,
        object=object.id,
        subject_name=names[0],
        object_name=names[1],
        type=type,
        **fields,
    )


def relations_between(graph: Graph, subject: int, object: int, type: str | None) -> list[Event]:
    """Those that hold, from one node to another."""
    found = ties.find(
        graph.snapshot.db,
        graph.view.holding(RelationBody.KIND),
        subjects=graph.members(subject),
        objects=graph.members(object),
        saying=None if type is None else [type],
    )
    loaded = [graph.load_relation(ties.Tie(tie.seq, subject, object)) for tie in found]
    return [event for event, body in loaded if type in (None, body.type)]


@operation("write", workflow=True)
def link(
    transaction: Transaction,
    *,
    subject: NodeName,
    type: RelationType,
    object: NodeName,
    properties: Properties = None,
    valid_from: ValidFrom = None,
    valid_to: ValidTo = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Relation:
    """Relate two entities, or any two records: `subject` `type` `object`.

    Call it to record how things are connected. Both must exist already. Linking the same again
    returns the existing relation; `retract` its id when it ends.
    """
    graph = writers_graph(transaction, recording)
    origin = writing.idempotency_origin(transaction, idempotency_key)
    event = None if origin is None else writing.find_origin(transaction, origin)
    if event is None or event.body is not None or event.header.kind != RelationBody.KIND:
        values = writing.json_value("properties", properties or {})
        fields = {"properties": values, "episode": episode, **recording}
        times: Times = {"valid_from": valid_from, "valid_to": valid_to}
        body, twins = plan_relation(graph, (subject, type, object), fields, times)
        twin = None if event else standing_twin(transaction, twins, body)
        if twin and valid_from is None:
            renew(transaction, twin, body)
        event = twin or writing.write(transaction, body, **times, origin=origin)
    graph = writers_graph(transaction, recording)
    standing = standing_of(transaction, event.header, graph.view.moment)
    text = {"text": text_of(transaction, event.body)} if isinstance(event.body, Scoped) else {}
    return as_record(Relation, event, standing, **weight(graph, event), **text)


def plan_relation(
    graph: Graph, sentence: tuple[str, str, str], fields: dict[str, Any], times: Times
) -> tuple[RelationBody, list[Event]]:
    """The body for a subject, a type and an object, and the relations that say the same."""
    subject, type, object = sentence
    filled("type", type)
    first, second = (lookup.named_record(graph, end)[0] for end in (subject, object))
    if times["valid_from"] is None:
        lookup.refuse_ended(graph, first)
        lookup.refuse_ended(graph, second)
    body = relation_body(first, type, second, **fields)
    return body, [
        one
        for one in relations_between(graph_when(graph, times), first.seq, second.seq, type)
        if isinstance(one.body, RelationBody)
        and is_same_value(one.body.properties, body.properties)
        and has_times(graph.snapshot, one, times)
    ]


@operation("write")
def unlink(
    transaction: Transaction,
    *,
    subject: NodeName,
    object: NodeName,
    type: Annotated[Name | None, doc("Only this type. Default: every type.")] = None,
    reason: Why = None,
    at: EndedAt = None,
    **recording: Unpack[Recording],
) -> Page[Relation]:
    """Retract the relations from `subject` to `object`, and return them. History keeps them.

    Call it when a connection has ended. It is an error if there is none.
    """
    graph = writers_graph(transaction, recording)
    first, second = (lookup.named_record(graph, end)[0] for end in (subject, object))
    held = relations_between(graph, first.seq, second.seq, type)
    if not held:
        raise NotFound(
            f"No {'' if type is None else f'{type!r} '}relation from {subject!r} to {object!r} "
            "holds. Direction matters; `neighbors` lists what there is."
        )
    provenance = provenance_in(recording)
    ended = [retract(transaction, id=one.id, reason=reason, at=at, **provenance) for one in held]
    return page([one for one in ended if isinstance(one, Relation)], len(ended), 0)
