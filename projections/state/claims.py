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
            for field, claim in _claims(graph, event).items():
                held = own.get(field)
                if held is None or not claim.strength.is_weaker_than(held.strength):
                    own[field] = claim
                elif not is_same_value(claim.value, held.value):
                    overruled.append(claim.id)
        for field, claim in own.items():
            kept = merged.setdefault(field, claim)
            if claim.strength > kept.strength:
                merged[field], claim = claim, kept
            if not is_same_value(claim.value, merged[field].value):
                overruled.append(claim.id)
    return merged, [*dict.fromkeys(overruled)]


def said_by(body: EntityBody | RevisionBody) -> dict[str | None, Any]:
    said: dict[str | None, Any] = dict(body.properties.items())
    if body.type is not None and (body.type != UNTYPED or isinstance(body, RevisionBody)):
        said[None] = body.type
    return said


def _claims(graph: Graph, event: Event) -> dict[str | None, Claim]:
    if not isinstance(event.body, EntityBody | RevisionBody):
        raise misplaced(event.id)
    strength = strength_of(graph.snapshot, event, graph.view.moment)
    return {field: Claim(value, strength, event.id) for field, value in said_by(event.body).items()}
