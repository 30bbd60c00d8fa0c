"""Facts: a key with a value that newer ones supersede."""

from typing import Annotated, Any, Unpack

from msgspec.structs import replace

from ...ledger.event import Event
from ...ledger.kinds.base import SourceClass
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...projections.state.attestations import Attestations
from ...projections.state.conflicts import contradicted_by
from ...projections.state.standing import LIVE, standing_of
from ...projections.state.view import View
from ...projections.tables import records, trust
from ...projections.tables.records import Moment
from ..core.arguments import (
    Limit,
    Name,
    Offset,
    Reading,
    Weighing,
    doc,
    view_of,
)
from ..core.operation import operation
from ..core.results import Record, Result, as_record, describe, shows
from .keyed_pages import KeyedPage, keyed_page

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
                conflict=conflict_of(view, event),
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


def conflict_of(view: View, event: Event) -> StrongerFact | None:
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
