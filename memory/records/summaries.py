"""Summaries: prose that covers turns or earlier summaries, and says which facts it carries."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from ...ledger.kinds.records import FactBody, SummaryBody, TurnBody
from ...ledger.transaction import Transaction
from ..core import writing
from ..core.arguments import IdempotencyKey, InEpisode, Name, Recording, Text, doc
from ..core.operation import operation
from ..core.results import Record, as_record, shows


@shows(SummaryBody)
class Summary(Record, frozen=True, kw_only=True):
    """Prose about turns or earlier summaries. It is superseded while a later summary covers it."""

    title: str | None = None
    covers: Sequence[str] = ()
    carries: Sequence[str] = ()


@operation("write", workflow=True)
def record_summary(
    transaction: Transaction,
    *,
    text: Annotated[Text, doc("The summary.")],
    episode: InEpisode = None,
    title: Annotated[Name | None, doc("A line that stands for it once it is old.")] = None,
    covers: Annotated[Sequence[Name], doc("Ids of the turns or summaries that it sums up.")] = (),
    carries: Annotated[Sequence[Name], doc("Ids of the facts that it states.")] = (),
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Summary:
    """Record a summary of turns or of earlier summaries.

    Call it when a conversation grows long. List the facts that it states in `carries`, so that
    the audit can tell when one is dropped, and so that erasing one takes the summary too.
    """
    origin = writing.idempotency_origin(transaction, idempotency_key)
    if origin is None or writing.find_origin(transaction, origin) is None:
        for record_id in dict.fromkeys(covers):
            writing.surviving(transaction, record_id, TurnBody, SummaryBody)
        for record_id in dict.fromkeys(carries):
            writing.surviving(transaction, record_id, FactBody)
    body = SummaryBody(
        text=text, episode=episode, title=title, covers=[*covers], carries=[*carries], **recording
    )
    event = writing.write(transaction, body, origin=origin)
    return as_record(Summary, event, writing.standing_after_write(transaction, event.header))
