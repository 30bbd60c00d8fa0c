"""Turns: the messages of an episode, verbatim. They are the evidence for everything else."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict, Unpack

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.records import FactBody, TurnBody
from ...ledger.transaction import Transaction
from ...text.folding import Phrases
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    Name,
    Recording,
    Share,
    Text,
    Time,
    ValidFrom,
    ValidTo,
    doc,
)
from ..core.operation import operation
from ..core.results import Record, as_record, shows
from ..decisions.results import DueDecision
from ..decisions.review import reopened_by
from . import hints
from .facts import Key, Value
from .hints import Lookalike, WatchingRule


class DrawnFact(TypedDict):
    """A fact that a turn states."""

    key: Key
    value: Value
    valid_from: NotRequired[ValidFrom]
    valid_to: NotRequired[ValidTo]
    confidence: NotRequired[Share]


@shows(TurnBody)
class Turn(Record, frozen=True, kw_only=True):
    """One message. Its `valid_from` is when it was said."""

    role: str = ""
    author: str | None = None
    metadata: dict[str, Any] = {}


class RecordedTurn(Turn, frozen=True, kw_only=True):
    """A new turn, with the ids of the reply and the facts that were recorded with it.

    `reopened` has the decisions that those facts have just reopened. `similar` and `watched_by` are
    as for `record_fact`.
    """

    reply_id: str | None = None
    fact_ids: Sequence[str] = ()
    reopened: Sequence[DueDecision] = ()
    similar: Sequence[Lookalike] = ()
    watched_by: Sequence[WatchingRule] = ()


@operation("write", workflow=True)
def record_turn(
    transaction: Transaction,
    *,
    episode: Annotated[Name, doc("The conversation that it belongs to.")],
    text: Annotated[str, doc("The message, verbatim. It may be empty if there is `metadata`.")],
    role: Annotated[Name, doc("Who spoke: user, assistant, tool or system.")] = "user",
    author: Annotated[Name | None, doc("The speaker's name.")] = None,
    at: Annotated[Time | None, doc("When it was said (ISO 8601). Default: now.")] = None,
    reply: Annotated[Text | None, doc("The assistant's answer, recorded as the next turn.")] = None,
    facts: Annotated[Sequence[DrawnFact], doc("Facts drawn from it, each {key, value}.")] = (),
    metadata: Annotated[dict[str, Any] | None, doc("Any JSON object, such as a tool call.")] = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> RecordedTurn:
    """Record a message, and optionally its reply and the facts drawn from it, in one commit.

    Call it for each message worth keeping. Each fact cites the turn that states it, so it can be
    traced to what was said.
    """
    clock.parse_optional("at", at)
    if not (text or metadata):
        raise InvalidInput("record_turn: `text` is empty. A turn with no text needs `metadata`.")
    size_before = transaction.size

    def origin(part: str = "") -> str | None:
        return writing.idempotency_origin(transaction, idempotency_key, part)

    kept = writing.json_value("metadata", metadata) if metadata else {}
    body = TurnBody(
        episode=episode, role=role, text=text, author=author, metadata=kept, **recording
    )
    turn = writing.write(transaction, body, valid_from=at, origin=origin())
    standing = writing.standing_after_write(transaction, turn.header)
    if turn.body is None:
        return as_record(RecordedTurn, turn, standing)
    exchange = [turn]
    if reply is not None:
        answer = replace(body, role="assistant", text=reply, author=None, metadata={})
        exchange.append(writing.write(transaction, answer, valid_from=at, origin=origin("/reply")))
    drawn = []
    for number, fact in enumerate(facts):
        fact_body = FactBody(
            key=fact["key"],
            value=writing.json_value(f"facts[{number}].value", fact["value"]),
            episode=episode,
            **recording,
        )
        cited = [*fact_body.evidence, _stating(exchange, fact_body).id]
        confidence = fact.get("confidence", fact_body.confidence)
        drawn.append(
            writing.write(
                transaction,
                replace(fact_body, evidence=cited, confidence=confidence),
                valid_from=fact.get("valid_from") or at,
                valid_to=fact.get("valid_to"),
                origin=origin(f"/fact/{number}"),
            )
        )
    if turn.seq <= size_before:
        unasked = [origin(f"/fact/{len(facts)}"), None if reply else origin("/reply")]
        _require_same_call(transaction, turn, size_before, unasked)
    reply_id = exchange[1].id if reply is not None else None
    return as_record(
        RecordedTurn,
        turn,
        standing,
        reply_id=reply_id,
        fact_ids=[f.id for f in drawn],
        reopened=reopened_by(transaction, drawn),
        **hints.for_facts(transaction, drawn),
    )


def _stating(exchange: list[Event], fact: FactBody) -> Event:
    """The one turn that a fact cites, so that erasing that turn takes the fact with it."""
    if len(exchange) > 1:
        value = Phrases(fact.erased_values())
        for turn in exchange:
            if isinstance(turn.body, TurnBody) and value.found_in(turn.body.text):
                return turn
    return exchange[0]


def _require_same_call(
    transaction: Transaction, turn: Event, size_before: int, unasked: list[str | None]
) -> None:
    """A retry must bring no more parts than the first call, and no fewer."""
    had_more = any(origin and writing.find_origin(transaction, origin) for origin in unasked)
    if had_more or transaction.size > size_before:
        raise writing.reused_key(turn)
