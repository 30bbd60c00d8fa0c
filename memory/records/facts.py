"""Facts: a key with a value that newer ones supersede."""

from collections.abc import Sequence
from typing import Annotated, Any, Unpack

from msgspec.structs import replace

from ...ledger.event import Event
from ...ledger.kinds.base import SourceClass
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.attestations import Attestations
from ...projections.state.conflicts import contradicted_by, may_be_contradicted
from ...projections.state.review import Reviewer
from ...projections.state.standing import LIVE, moment_of, standing_of
from ...projections.state.view import View
from ...projections.tables import records, trust
from ...projections.tables.records import Moment
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    InEpisode,
    Limit,
    Name,
    Offset,
    Reading,
    Recording,
    ValidFrom,
    ValidTo,
    Weighing,
    doc,
    view_of,
)
from ..core.operation import operation
from ..core.results import Record, Result, as_record, describe, shows
from ..decisions.results import DueDecision
from ..decisions.review import reopened_by
from . import hints
from .hints import KeyedPage, Lookalike, WatchingRule, keyed_page

Key = Annotated[Name, doc("The fact's key, such as `city`.")]
Value = Annotated[Any, doc("Any JSON value.")]


class StrongerFact(Result, frozen=True, kw_only=True):
    """What a stronger source said, which a weaker source's fact contradicts."""

    id: str
    value: Any
    source_class: SourceClass
    confidence: float
    actor: str | None


@shows(FactBody)
class Fact(Record, frozen=True, kw_only=True):
    """A key and a value. It is `verified` when a trusted verifier's signature of it checks out.

    `current` and `record_fact` fill in `trust` and `conflict`.
    """

    key: str = ""
    value: Any = None
    verified: bool = False
    trust: float | None = None
    conflict: StrongerFact | None = None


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
        conflict = _conflict(view, event)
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


@operation("read", workflow=True)
def current(
    snapshot: Snapshot,
    *,
    key: Annotated[Name | None, doc("Only this key. Default: every key.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
    **reading: Unpack[Weighing],
) -> KeyedPage[Fact]:
    """List the facts that hold now, or at `as_of`, by key.

    Call it to look up a value before you rely on it. Superseded, retracted and expired values are
    never returned. A `conflict` is a stronger source's value that the fact contradicts.
    """
    view = view_of(snapshot, reading)
    selection = view.current(FactBody.KIND, key)
    half_life = reading.get("half_life_days") or trust.HALF_LIFE_DAYS
    if least := reading.get("min_trust"):
        distrusted = trust.below(snapshot.db, selection, view.moment, least, half_life)
        selection = replace(selection, without=[*selection.without, *distrusted])
    attestations = Attestations(snapshot, view.moment.known)
    facts = []
    # Every fact has a key. Saying so lets the page be read off the index of keys.
    keyed = replace(selection, keyed=key is None)
    for seq in records.find(snapshot.db, keyed, records.BY_KEY, limit, offset):
        event, _ = view.load_live(seq, FactBody, key=key)
        facts.append(
            as_record(
                Fact,
                event,
                LIVE,
                verified=bool(attestations.valid_for(event)),
                trust=trust.trust_of(snapshot, event, view.moment, half_life).value,
                conflict=_conflict(view, event),
            )
        )
    return keyed_page(view, FactBody.KIND, key, facts, view.count(selection), offset)


@operation("read", workflow=True)
def history(
    snapshot: Snapshot,
    *,
    key: Key,
    limit: Limit = 100,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> KeyedPage[Fact]:
    """List every value that a key has had, oldest first, each with its state.

    Call it to see how a value changed. Erased values are not listed.
    """
    view = view_of(snapshot, reading).with_future()
    selection = view.begun(FactBody.KIND, key=key)
    attestations = Attestations(snapshot, view.moment.known)
    facts = []
    for seq in records.find(snapshot.db, selection, records.BY_VALIDITY, limit, offset):
        event, _, standing = view.load(seq, FactBody, key=key)
        facts.append(as_record(Fact, event, standing, verified=bool(attestations.valid_for(event))))
    return keyed_page(
        view, FactBody.KIND, key, facts, records.count(snapshot.db, selection), offset
    )


def fact_at(snapshot: Snapshot, event: Event, moment: Moment) -> Fact:
    verified = bool(Attestations(snapshot, moment.known).valid_for(event))
    return as_record(Fact, event, standing_of(snapshot, event.header, moment), verified=verified)


def describe_checked(snapshot: Snapshot, event: Event, moment: Moment) -> Record:
    """As `describe`, with a fact's attestations checked."""
    is_fact = isinstance(event.body, FactBody)
    return (fact_at if is_fact else describe)(snapshot, event, moment)


def _conflict(view: View, event: Event) -> StrongerFact | None:
    stronger = contradicted_by(view, event)
    if stronger is None or not isinstance(body := stronger.body, FactBody):
        return None
    return StrongerFact(
        id=stronger.id,
        value=body.value,
        source_class=body.source_class,
        confidence=body.confidence,
        actor=body.actor,
    )
