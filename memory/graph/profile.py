"""Reading an entity together with its details and the entities merged into it."""

from typing import Any, NamedTuple

from ...ledger.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.graph import UNTYPED, AliasBody, EntityBody, ObservationBody, RevisionBody
from ...projections.conflicts import is_same_value
from ...projections.graph import Graph
from ...projections.standing import LIVE, Standing
from ...projections.ties import Tie
from ...projections.trust import Strength, claimed, strength_of
from ..results import as_record
from .results import Entity, Observation, weight

OBSERVATIONS_SHOWN = 100


class Description(NamedTuple):
    type: str
    properties: dict[str, Any]
    overruled: list[str]


class _Claim(NamedTuple):
    value: Any
    strength: Strength
    id: str


def describe_entity(graph: Graph, node: int) -> Description:
    claims, overruled = _settle(graph, node)
    return Description(
        claims[None].value if None in claims else UNTYPED,
        {field: claim.value for field, claim in claims.items() if field is not None},
        overruled,
    )


def is_news(graph: Graph, node: int, revision: RevisionBody) -> bool:
    """Whether it says anything new, or says it from a stronger source."""
    claims, overruled = _settle(graph, node)
    strength = claimed(revision)
    differs = any(
        field not in claims
        or not is_same_value(value, claims[field].value)
        or claims[field].strength.is_weaker_than(strength)
        for field, value in _said(revision).items()
    )
    return differs and revision not in (graph.snapshot.by_id(one).body for one in overruled)


def _settle(graph: Graph, node: int) -> tuple[dict[str | None, _Claim], list[str]]:
    """Field by field, a weaker source never replaces what a stronger one said."""
    revisions = [graph.load_detail(tie)[0] for tie in graph.details(node, RevisionBody.KIND)]
    revisions.sort(key=lambda event: (event.header.start, event.seq))
    # The type's key is None, which no property has.
    merged: dict[str | None, _Claim] = {}
    overruled: list[str] = []
    for member in graph.members(node):
        own: dict[str | None, _Claim] = {}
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


def _said(body: EntityBody | RevisionBody) -> dict[str | None, Any]:
    said: dict[str | None, Any] = dict(body.properties.items())
    if body.type is not None and (body.type != UNTYPED or isinstance(body, RevisionBody)):
        said[None] = body.type
    return said


def _claims(graph: Graph, event: Event) -> dict[str | None, _Claim]:
    if not isinstance(event.body, EntityBody | RevisionBody):
        raise misplaced(event.id)
    strength = strength_of(graph.snapshot, event, graph.view.moment)
    return {field: _Claim(value, strength, event.id) for field, value in _said(event.body).items()}


def observation_ties(graph: Graph, node: int) -> list[Tie]:
    found = graph.details(node, ObservationBody.KIND)
    trusted = graph.trusted(tie.seq for tie in found)
    return [tie for tie in found if tie.seq in trusted]


def show_observation(graph: Graph, tie: Tie) -> Observation:
    graph.view.load_live(tie.seq, ObservationBody)
    event, _ = graph.load_detail(tie)
    return as_record(Observation, event, LIVE, **weight(graph, event))


def show_entity(
    graph: Graph, event: Event, standing: Standing, shown: int | None = OBSERVATIONS_SHOWN
) -> Entity:
    """With the newest `shown` observations, or all."""
    node = event.seq
    absorbed = [graph.load(seq, EntityBody) for seq in graph.members(node)[1:]]
    aliases = [graph.load_detail(tie)[1] for tie in graph.details(node, AliasBody.KIND)]
    names = [body.alias for body in aliases if isinstance(body, AliasBody)]
    observed = observation_ties(graph, node)
    first = 0 if shown is None else max(len(observed) - shown, 0)
    return as_record(
        Entity,
        event,
        standing,
        **describe_entity(graph, node)._asdict(),
        **weight(graph, event),
        aliases=[*dict.fromkeys([*names, *(body.name for _, body, _ in absorbed)])],
        observations=[show_observation(graph, tie) for tie in observed[first:]],
        observations_total=len(observed),
        merged=[one.id for one, _, _ in absorbed],
    )
