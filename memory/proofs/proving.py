"""The `checkpoint` and `prove` operations."""

from typing import Annotated

from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.crypto import checkpoint as checkpoints
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.event import Event
from ...ledger.kinds.control import ErasureBody
from ...ledger.remembered import original_of
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ..core.arguments import Name, Text, doc
from ..core.operation import operation
from ..core.results import Result
from . import receipt
from .proof import Proof, make


class SignedHead(Result, frozen=True, kw_only=True):
    """`text` is the C2SP checkpoint to keep, and `key` the verifier key that signed it."""

    text: str
    ledger_id: str
    events: int
    key: str


@operation("read")
def checkpoint(snapshot: Snapshot) -> SignedHead:
    """Get the ledger's signed head, to keep somewhere else.

    Call it before work that may be reviewed. A kept checkpoint later shows that nothing up to
    this point was changed or dropped, and `diff` lists what came after it.
    """
    _require_committed(snapshot)
    head = snapshot.head
    return SignedHead(
        text=head.checkpoint.note,
        ledger_id=head.controls.ledger_id,
        events=head.checkpoint.size,
        key=head.signer,
    )


@operation("read")
def prove(
    snapshot: Snapshot,
    *,
    id: Annotated[Name | None, doc("A record, or an erasure to get its receipt.")] = None,
    header_only: Annotated[bool, doc("Leave the record's content out.")] = False,
    since: Annotated[
        Text | None, doc("Also prove that the ledger extends this checkpoint.")
    ] = None,
    until: Annotated[Text | None, doc("Join `since` to this checkpoint, not to the head.")] = None,
) -> Proof:
    """Prove one record, one erasure, or that one checkpoint extends another.

    Call it when someone without the ledger needs evidence. They save the result as JSON and run
    `tallybook check-proof` with the ledger's key. It reveals no other record, and it shows that
    something was recorded, not that it is true.
    """
    _require_committed(snapshot)
    if id is None and since is None:
        raise InvalidInput("prove needs the `id` of a record or an erasure, or `since`.")
    if id is not None and until is not None:
        raise InvalidInput("A record is proved under the head. Leave out `id` or `until`.")
    id = id and _present_id(snapshot, id)
    shown = {} if id is None else _events_for(snapshot, snapshot.by_id(id), header_only)
    return make(snapshot, shown, about=id, since=_parsed(since), until=_parsed(until))


def _present_id(snapshot: Snapshot, record_id: str) -> str:
    """An erasure that a restore repeated still answers to its first id."""
    try:
        return snapshot.by_id(record_id).id
    except NotFound:
        for event, _ in snapshot.controls.of_kind(ErasureBody):
            if original_of(event).id == record_id:
                return event.id
        raise


def _parsed(text: str | None) -> Checkpoint | None:
    return None if text is None else checkpoints.parse(checkpoints.tidied(text))


def _require_committed(snapshot: Snapshot) -> None:
    if isinstance(snapshot, Transaction):
        raise Conflict("A batch is not signed until it ends. Ask again after the batch.")


def _events_for(snapshot: Snapshot, event: Event, header_only: bool) -> dict[int, bool]:
    if isinstance(event.body, ErasureBody):
        if header_only:
            raise InvalidInput("A receipt holds no erased content. Leave out `header_only`.")
        return receipt.events_for(snapshot, event)
    erasure = snapshot.controls.erased.get(event.seq)
    if erasure is None:
        return {event.seq: not header_only}
    completion = snapshot.completion_of(erasure)
    return dict.fromkeys([event.seq, erasure, *([completion.seq] if completion else [])], False)
