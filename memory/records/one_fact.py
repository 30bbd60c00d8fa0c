"""Recording one fact, answered with all that its writer should know."""

from collections.abc import Sequence
from typing import Unpack

from ...ledger.kinds.records import FactBody
from ...ledger.transaction import Transaction
from ...projections.state.attestations import Attestations
from ...projections.state.conflicts import may_be_contradicted
from ...projections.state.review import Reviewer
from ...projections.state.standing import moment_of
from ...projections.tables import trust
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    InEpisode,
    Recording,
    ValidFrom,
    ValidTo,
)
from ..core.operation import operation
from ..core.results import as_record
from ..decisions.results import DueDecision
from ..decisions.review import reopened_by
from . import hints
from .facts import Fact, Key, Value, conflict_of
from .hints import Lookalike, WatchingRule


class RecordedFact(Fact, frozen=True, kw_only=True):
    """A new fact, with the decisions that it has just reopened.

    For a new key, `similar` has the facts whose keys are like it. `watched_by` has the rules on the
    key, or on one like a new key. Both are empty in a batch.
    """

    reopened: Sequence[DueDecision] = ()
    similar: Sequence[Lookalike] = ()
    watched_by: Sequence[WatchingRule] = ()


@operation("write", workflow=True)
def record_fact(
    transaction: Transaction,
    *,
    key: Key,
    value: Value,
    valid_from: ValidFrom = None,
    valid_to: ValidTo = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> RecordedFact:
    """Record the value of a key. It supersedes the key's earlier value in the same scope.

    Call it when you learn something that has one answer at a time, such as a city, a plan or a
    setting. Cite the turns that state it in `evidence`, or name `sources`. Tell the user of any
    decisions in the answer's `reopened`. If one in `similar` means the same, use its key instead.
    """
    size_before = transaction.size
    body = FactBody(key=key, value=writing.json_value("value", value), episode=episode, **recording)
    origin = writing.idempotency_origin(transaction, idempotency_key)
    event = writing.write(
        transaction, body, valid_from=valid_from, valid_to=valid_to, origin=origin
    )
    header = event.header
    standing = writing.standing_after_write(transaction, header)
    if event.body is None:
        return as_record(RecordedFact, event, standing)
    reopened, verified, conflict = reopened_by(transaction, [event]), False, None
    if header.seq <= size_before:
        moment = moment_of(transaction)
        verified = bool(Attestations(transaction, moment.known).valid_for(event))
        trusted = trust.trust_of(transaction, event, moment).value
    else:
        # A new fact has no confirmation, and looking for one would write out a batch's events.
        trusted = trust.decayed(body.confidence, transaction.now - header.start)
    replaces_a_value = header.slot != header.seq and standing.state == "live"
    if replaces_a_value and may_be_contradicted(transaction, body):
        view = Reviewer(transaction, moment_of(transaction)).view(body.scope())
        conflict = conflict_of(view, event)
    return as_record(
        RecordedFact,
        event,
        standing,
        reopened=reopened,
        verified=verified,
        trust=trusted,
        conflict=conflict,
        **hints.for_facts(transaction, [event]),
    )
