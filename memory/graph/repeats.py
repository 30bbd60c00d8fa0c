"""Saying again what the graph already holds."""

from collections.abc import Sequence
from typing import TypedDict

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import ConfirmationBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.graph import Graph
from ...projections.state.standing import moment_of, standing_of
from ...projections.state.view import View
from ...projections.tables.trust import claimed, strength_of, trust_of
from ..core import writing
from ..core.arguments import Time
from ..records.retraction import retract

# About 45 minutes at the usual half-life. A repeat that comes sooner writes nothing.
_FRESH_SHARE = 0.9993


class Times(TypedDict):
    valid_from: Time | None
    valid_to: Time | None


def graph_when(graph: Graph, times: Times) -> Graph:
    """The graph in which a repeat of something with these times would be found."""
    view = graph.view
    start, end = (clock.parse_optional(name, times[name]) for name in ("valid_from", "valid_to"))
    if start is None or start <= view.moment.at < (clock.FOREVER if end is None else end):
        return graph
    return Graph(View(view.snapshot, view.scope_filter, replace(view.moment, at=start, dated=True)))


def has_times(snapshot: Snapshot, held: Event, times: Times) -> bool:
    """Whether a record was given these times, and has not been retracted since."""
    return (
        clock.parse_optional("valid_from", times["valid_from"]) in (None, held.header.start)
        and clock.parse_optional("valid_to", times["valid_to"]) == held.header.valid_to
        and standing_of(snapshot, held.header, moment_of(snapshot)).state != "retracted"
    )


def renew(transaction: Transaction, held: Event, said: Scoped) -> None:
    """Saying it again confirms it, once its trust has begun to fade.

    A weaker source renews nothing, or a guess would keep a person's word fresh. Nor does a narrower
    scope, whose words stay there.
    """
    body, moment = held.body, moment_of(transaction)
    if not isinstance(body, Scoped) or body.scope() != said.scope():
        return
    has_faded = trust_of(transaction, held, moment).value < body.confidence * _FRESH_SHARE
    is_live = standing_of(transaction, held.header, moment).state == "live"
    if has_faded and is_live and not claimed(said).is_weaker_than(claimed(body)):
        known = {name: getattr(said, name) for name in ("actor", "evidence", "sources")}
        again = ConfirmationBody(
            about=held.id, source_class=said.source_class, **known, **writing.scope_of(body)
        )
        writing.append(transaction, again)


def standing_twin(transaction: Transaction, twins: Sequence[Event], body: Scoped) -> Event | None:
    """A twin that makes the body needless. If all are weaker, they are retracted to make way."""
    moment = moment_of(transaction)
    for twin in twins:
        if not strength_of(transaction, twin, moment).is_weaker_than(claimed(body)):
            return twin
    for twin in twins:
        if isinstance(twin.body, Scoped) and twin.body.scope() == body.scope():
            retract(transaction, id=twin.id, reason="A stronger source said it.", actor=body.actor)
    return None
