"""Facts: a key with a value that newer ones supersede."""

from typing import Annotated, Any, Unpack

from ..ledger.kinds.records import FactBody
from ..ledger.snapshot import Snapshot
from ..ledger.transaction import Transaction
from ..projections import records
from ..projections.standing import LIVE
from . import writing
from .arguments import (
    IdempotencyKey,
    InEpisode,
    Limit,
    Name,
    Offset,
    Reading,
    Recording,
    ValidFrom,
    ValidTo,
    doc,
    view_of,
)
from .operation import operation
from .results import Page, Record, as_record, page, shows

Key = Annotated[Name, doc("The fact's key, such as `city`.")]
Value = Annotated[Any, doc("Any JSON value.")]


@shows(FactBody)
class Fact(Record, frozen=True, kw_only=True):
    """A key and a value."""

    key: str = ""
    value: Any = None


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
) -> Fact:
    """Record the value of a key. It supersedes the key's earlier value in the same scope.

    Call it when you learn something that has one answer at a time, such as a city, a plan or a
    setting. Cite the turns that state it in `evidence`, or name `sources`.
    """
    body = FactBody(key=key, value=writing.json_value("value", value), episode=episode, **recording)
    origin = writing.idempotency_origin(transaction, idempotency_key)
    event = writing.write(
        transaction, body, valid_from=valid_from, valid_to=valid_to, origin=origin
    )
    return as_record(Fact, event, writing.standing_after_write(transaction, event.header))


@operation("read", workflow=True)
def current(
    snapshot: Snapshot,
    *,
    key: Annotated[Name | None, doc("Only this key. Default: every key.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Page[Fact]:
    """List the facts that hold now, or at `as_of`, by key.

    Call it to look up a value before you rely on it. Superseded, retracted and expired values are
    never returned.
    """
    view = view_of(snapshot, reading)
    selection = view.current(FactBody.KIND, key)
    seqs = records.find(snapshot.db, selection, records.BY_KEY, limit, offset)
    facts = [as_record(Fact, view.load_live(seq, FactBody, key=key)[0], LIVE) for seq in seqs]
    return page(facts, records.count(snapshot.db, selection), offset)


@operation("read", workflow=True)
def history(
    snapshot: Snapshot,
    *,
    key: Key,
    limit: Limit = 100,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Page[Fact]:
    """List every value that a key has had, oldest first, each with its state.

    Call it to see how a value changed. Erased values are not listed; `temporal` shows where they
    were.
    """
    view = view_of(snapshot, reading).with_future()
    selection = view.begun(FactBody.KIND, key=key)
    facts = []
    for seq in records.find(snapshot.db, selection, records.BY_VALIDITY, limit, offset):
        event, _, standing = view.load(seq, FactBody, key=key)
        facts.append(as_record(Fact, event, standing))
    return page(facts, records.count(snapshot.db, selection), offset)
