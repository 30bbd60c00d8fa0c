"""Reading an entity together with its details and the entities merged into it."""

from typing import Any, NamedTuple

from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.graph import UNTYPED, AliasBody, EntityBody, ObservationBody, RevisionBody
from ...projections.state.claims import said_by, settle
from ...projections.state.conflicts import is_same_value
from ...projections.state.graph import Graph
from ...projections.state.standing import LIVE, Standing
from ...projections.tables.ties import Tie
from ...projections.tables.trust import claimed
from ..core.results import as_record
from .results import Entity, Observation, weight

OBSERVATIONS_SHOWN = 100


class Description(NamedTuple):
    type: str
    properties: dict[str, Any]
    overruled: list[str]


def describe_entity(graph: Graph, node: int) -> Description:
    claims, overruled = settle(graph, node)
    return Description(
        claims[None].value if None in claims else UNTYPED,
        {field: claim.value for field, claim in claims.items() if field is not None},
        overruled,
    )


def is_news(graph: Graph, node: int, revision: RevisionBody) -> bool:
    """Whether it says anything new, or says it from a stronger source."""
    claims, overruled = settle(graph, node)
    strength = claimed(revision)
    differs = any(
        field not in claims
        or not is_same_value(value, claims[field].value)
        or claims[field].strength.is_weaker_than(strength)
        for field, value in said_by(revision).items()
    )
    return differs and revision not in (graph.snapshot.by_id(one).body for one in overruled)


def observation_ties(graph: Graph, node: int) -> list[Tie]:
    found = graph.details(node, ObservationBody.KIND)
    trusted = graph.trusted(tie.seq for tie in found)
    return [tie for tie in found if tie.seq in trusted]


def show_observation(graph: Graph, tie: Tie) -> Observation:
    event, body = graph.load_detail(tie)
    if not isinstance(body, ObservationBody):
        raise misplaced(event.id)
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
