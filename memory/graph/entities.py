"""Recording, merging and retracting entities."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict, Unpack

from ...ledger.base.errors import Conflict, InvalidInput, misplaced
from ...ledger.event import Event
from ...ledger.kinds.graph import (
    MergeBody,
)
from ...ledger.transaction import Transaction
from ...projections.state.standing import moment_of, standing_of
from ...projections.tables import ties
from ...projections.tables.records import Selection
from ...text.blanks import filled
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    InEpisode,
    InScope,
    Name,
    Recording,
    Text,
    ValidFrom,
    ValidTo,
    doc,
)
from ..core.operation import operation
from ..core.results import Page, Record, as_record, page
from ..records.retraction import retract
from . import lookup, profile
from .additions import Additions
from .arguments import EntityName, Properties, provenance_in, writers_graph
from .relations import EndedAt, Why
from .results import Entity, Merge


class NewRelation(TypedDict):
    """From the entity to `object`, or from `subject` to the entity."""

    type: Name
    object: NotRequired[Name]
    subject: NotRequired[Name]


@operation("write", workflow=True)
def record_entity(
    transaction: Transaction,
    *,
    name: Annotated[Name, doc("Its name. The name, alias or id of an entity adds to that one.")],
    type: Annotated[Name | None, doc("Such as person, service or place.")] = None,
    observations: Annotated[Sequence[Text], doc("Statements about it, one each.")] = (),
    aliases: Annotated[Sequence[Name], doc("Other names for it.")] = (),
    properties: Properties = None,
    relations: Annotated[
        Sequence[NewRelation],
        doc("Links to what exists already: each has a `type`, and an `object` or a `subject`."),
    ] = (),
    valid_from: ValidFrom = None,
    valid_to: ValidTo = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Entity:
    """Record a person, place or thing, or add to one. Its id never changes.

    Call it for anything that you will say several things about or link to others. What it already
    has is kept and not repeated. The times and provenance go on all that this call adds.
    """
    texts = {
        "name": [name],
        "type": [type or name],
        "aliases": aliases,
        "observations": observations,
    }
    for argument, given in texts.items():
        for text in given:
            filled(argument, text)
    values = writing.json_value("properties", properties or {})
    fields: dict[str, Any] = {"episode": episode, **recording}
    additions = Additions(transaction, recording, fields, valid_from, valid_to, idempotency_key)
    event = additions.entity(name, type, values)
    if event.body is None:
        return as_record(
            Entity, event, standing_of(transaction, event.header, moment_of(transaction))
        )
    additions.aliases(event, aliases)
    additions.observations(event, observations)
    for one in relations:
        if ("subject" in one) == ("object" in one):
            raise InvalidInput("Each of `relations` needs either an `object` or a `subject`.")
        additions.relation(one.get("subject", event.id), one["type"], one.get("object", event.id))
    return _shown(transaction, recording, event)


def _shown(transaction: Transaction, scope: InScope, event: Event) -> Entity:
    graph = writers_graph(transaction, scope)
    standing = standing_of(transaction, event.header, graph.view.moment)
    return profile.show_entity(graph, event, standing)


@operation("write")
def merge(
    transaction: Transaction,
    *,
    entity: Annotated[Name, doc("The duplicate: its name, alias or id.")],
    into: Annotated[Name, doc("The entity that keeps its name and id.")],
    reason: Annotated[Text | None, doc("Why they are the same.")] = None,
    valid_from: ValidFrom = None,
    **recording: Unpack[Recording],
) -> Merge:
    """Make two entities one. The duplicate's name becomes an alias, and nothing is lost.

    Call it for a duplicate that `worklist` shows. Where their types or properties differ, the more
    trusted side's stand. To undo it, `retract` the id that this returns.
    """
    graph = writers_graph(transaction, recording)
    absorbed, first = lookup.named_entity(graph, entity)
    kept, second = lookup.named_entity(graph, into)
    if absorbed.seq == kept.seq:
        raise Conflict(f"{entity!r} and {into!r} are already one entity, {kept.id}.")
    if first.scope() != second.scope():
        raise InvalidInput(
            f"{entity!r} and {into!r} are in different scopes, so they cannot be merged. "
            "Relate them with `link` instead."
        )
    lookup.refuse_ended(graph, absorbed)
    lookup.refuse_ended(graph, kept)
    fields: dict[str, Any] = {**writing.scope_of(second), "episode": None}
    fields.update(provenance_in(recording))
    body = MergeBody(
        subject=absorbed.id,
        object=kept.id,
        subject_name=first.name,
        object_name=second.name,
        reason=reason,
        **fields,
    )
    event = writing.write(transaction, body, valid_from=valid_from)
    return as_record(Merge, event, writing.standing_after_write(transaction, event.header))


@operation("write")
def retract_entity(
    transaction: Transaction,
    *,
    entity: EntityName,
    reason: Why = None,
    at: EndedAt = None,
    **recording: Unpack[Recording],
) -> Page[Record]:
    """Retract an entity with its observations, aliases, relations and merged duplicates.

    Call it when the thing no longer exists. History keeps it all, and the name is free again. To
    destroy it, use `erase`.
    """
    graph = writers_graph(transaction, recording)
    event, _ = lookup.named_entity(graph, entity)
    members, anywhere = graph.members(event.seq), Selection(holding_at=graph.view.moment)
    tied = ties.find(transaction.db, anywhere, subjects=members)
    tied += ties.find(transaction.db, anywhere, objects=members)
    provenance, ended = provenance_in(recording), []
    for seq in dict.fromkeys([*members, *(tie.seq for tie in tied)]):
        header = transaction.header(seq)
        ends = [end for name in ("about", "from", "to") for end in header.linked(name)]
        if seq not in members and set(members).isdisjoint(ends):
            raise misplaced(header.id)
        ended.append(retract(transaction, id=header.id, reason=reason, at=at, **provenance))
    return page(ended, len(ended), 0)
