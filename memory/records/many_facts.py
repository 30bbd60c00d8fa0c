"""Many facts in one call, answered with their ids and not with a record for each."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Annotated, Any, NotRequired, TypedDict, Unpack

from msgspec import Meta
from msgspec.structs import replace

from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.event import Event
from ...ledger.kinds.records import FactBody
from ...ledger.kinds.todos import SHORT_KEY
from ...ledger.transaction import Transaction
from ...projections.state.conflicts import contradicted_by, may_be_contradicted
from ...projections.state.review import Reviewer
from ...projections.state.standing import moment_of, standing_of
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    InEpisode,
    Name,
    Recording,
    Share,
    ValidFrom,
    ValidTo,
)
from ..core.episodes import shared_by_mistake
from ..core.operation import operation
from ..core.results import Result
from ..decisions.results import DueDecision
from ..decisions.review import reopened_by
from .facts import Key, Value

MOST_FACTS = 10_000
KIND = FactBody.KIND


class NewFact(TypedDict):
    """One of many facts. A field that the call also has replaces the call's, for this fact."""

    key: Key
    value: Value
    valid_from: NotRequired[ValidFrom]
    valid_to: NotRequired[ValidTo]
    episode: NotRequired[InEpisode]
    confidence: NotRequired[Share]
    evidence: NotRequired[Sequence[Name]]
    sources: NotRequired[Sequence[Name]]


class RecordedFacts(Result, frozen=True, kw_only=True):
    """The new facts' ids, in the order given, and the decisions that they have just reopened.

    `conflicts` has the ids of those that contradict a stronger source, which `current` shows.
    """

    ids: list[str]
    reopened: Sequence[DueDecision] = ()
    conflicts: Sequence[str] = ()
    warnings: Sequence[str] = ()


@operation("write")
def record_facts(
    transaction: Transaction,
    *,
    facts: Annotated[
        Sequence[NewFact],
        Meta(max_length=MOST_FACTS, description="Up to 10,000 facts, each {key, value}."),
    ],
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> RecordedFacts:
    """Record many facts of one scope, in order and all or nothing.

    Call it instead of `record_fact` for more than a few. It checks each in the same way, but does
    not look for similar keys.
    """
    size_before = transaction.size
    given = {"episode": episode, **recording}
    # Passing on only what was chosen halves the cost of making each body.
    plain = FactBody(key="", value=None)
    shared: dict[str, Any] = {
        name: one for name, one in given.items() if one != getattr(plain, name)
    }
    events: list[Event] = []

    def origin(number: int) -> str | None:
        return writing.idempotency_origin(transaction, idempotency_key, f"/facts/{number}")

    scope = replace(plain, **shared).scope()
    try:
        for fact in writing.looking_ahead(transaction, scope, KIND, facts, itemgetter("key")):
            fields: dict[str, Any] = shared | fact
            if "evidence" in fact:
                fields["evidence"] = _as_ids(transaction, fact["evidence"])
            start, end = fields.pop("valid_from", None), fields.pop("valid_to", None)
            if type(fields["value"]) is not str:
                fields["value"] = writing.json_value("value", fields["value"])
            body = FactBody(**fields)
            if start is end is idempotency_key is None:
                events.append(writing.append(transaction, body))
            else:
                place = origin(len(events))
                events.append(
                    writing.write(transaction, body, valid_from=start, valid_to=end, origin=place)
                )
    except (InvalidInput, Conflict, NotFound) as cause:
        raise type(cause)(f"facts[{len(events)}] failed, so none was written: {cause}") from None
    if beyond := origin(len(facts)):
        # A retry must bring no more facts than the first call, and no fewer.
        if unasked := writing.find_origin(transaction, beyond):
            raise writing.reused_key(unasked)
        if events and events[0].seq <= size_before < transaction.size:
            raise writing.reused_key(events[0])
    unowned = {} if scope.user else {getattr(one.body, "episode", None): 1 for one in events}
    warnings = (
        shared_by_mistake(transaction, KIND, scope.project, name) for name in unowned if name
    )
    return RecordedFacts(
        ids=[event.header.id for event in events],
        reopened=reopened_by(transaction, events),
        conflicts=_conflicts(transaction, events),
        warnings=[*filter(None, warnings)],
    )


def _as_ids(transaction: Transaction, evidence: Sequence[str]) -> Sequence[str]:
    if not any(map(SHORT_KEY.fullmatch, evidence)):
        return evidence
    from ..todos.keys import by_key

    return [by_key(transaction, one).id if SHORT_KEY.fullmatch(one) else one for one in evidence]


def _conflicts(transaction: Transaction, events: list[Event]) -> list[str]:
    suspects = [
        (event, event.body)
        for event in events
        if event.header.slot != event.header.seq
        and isinstance(event.body, FactBody)
        and may_be_contradicted(transaction, event.body)
    ]
    if not suspects:
        return []
    moment = moment_of(transaction)
    view = Reviewer(transaction, moment).view(suspects[0][1].scope())
    return [
        event.id
        for event, _ in suspects
        if standing_of(transaction, event.header, moment).state == "live"
        and contradicted_by(view, event)
    ]
