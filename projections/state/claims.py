"""Which of the things said of an entity's type and properties stand."""

from typing import Any, NamedTuple

from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.graph import UNTYPED, EntityBody, RevisionBody
from ..tables.trust import Strength, strength_of
from .conflicts import is_same_value
from .graph import Graph


class Claim(NamedTuple):
    value: Any
    strength: Strength
    id: str
    # To compare by. It differs from `value` under a mask.
    real: Any


def settle(graph: Graph, node: int) -> tuple[dict[str | None, Claim], list[str]]:
    """Field by field, a weaker source never replaces what a stronger one said."""
    revisions = [graph.load_detail(tie)[0] for tie in graph.details(node, RevisionBody.KIND)]
    revisions.sort(key=lambda event: (event.header.start, event.seq))
    # The type's key is None, which no property has.
    merged: dict[str | None, Claim] = {}
    overruled: list[str] = []
    for member in graph.members(node):
        own: dict[str | None, Claim] = {}
        revised = [event for event in revisions if event.header.linked("about") == [member]]
        for event in (graph.snapshot.event(member), *revised):
            for field, claim in claims_of(graph, event).items():
                held = own.get(field)
                if held is None or not claim.strength.is_weaker_than(held.strength):
                    own[field] = claim
                elif not is_same_value(claim.real, held.real):
                    overruled.append(claim.id)
        for field, claim in own.items():
            kept = merged.setdefault(field, claim)
            if claim.strength > kept.strength:
                merged[field], claim = claim, kept
            if not is_same_value(claim.real, merged[field].real):
                overruled.append(claim.id)
    return merged, [*dict.fromkeys(overruled)]


def said_by(body: EntityBody | RevisionBody) -> dict[str | None, Any]:
    said: dict[str | None, Any] = dict(body.properties.items())
    if body.type is not None and (body.type != UNTYPED or isinstance(body, RevisionBody)):
        said[None] = body.type
    return said


def claims_of(graph: Graph, event: Event) -> dict[str | None, Claim]:
    body, real = event.body, graph.snapshot.unmasked(event).body
    kinds = (EntityBody, RevisionBody)
    if not (isinstance(body, kinds) and isinstance(real, kinds)):
        raise misplaced(event.id)
    strength = strength_of(graph.snapshot, event, graph.view.moment)
    # A mask may change a property's name, and keeps their order.
    said = zip(said_by(body).items(), said_by(real).values(), strict=True)
    return {field: Claim(shown, strength, event.id, value) for (field, shown), value in said}
