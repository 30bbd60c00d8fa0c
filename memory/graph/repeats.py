"""Saying again what the graph already holds."""

from collections.abc import Sequence

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.transaction import Transaction
from ...projections.standing import moment_of
from ...projections.trust import claimed, strength_of
from ..retraction import retract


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
