"""Checking a proof with a key and no ledger, and saying what it establishes."""

import os
from datetime import datetime
from typing import Any, Literal

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.event import Event, UnknownBody
from ...ledger.kinds.control import ErasureBody
from ..core.arguments import FilePath
from ..core.results import Result
from . import receipt
from .proof import Proof, Proven, check, parse, refusal
from .receipt import ProvedErasure

_MOST_PROOF_BYTES = 256 << 20


class ProvedRecord(Result, frozen=True, kw_only=True):
    """`content` is null unless the proof shows it. `erased_by` is an erasure that names it."""

    id: str
    seq: int
    kind: str
    recorded_at: datetime
    valid_from: datetime | None
    valid_to: datetime | None
    content: dict[str, Any] | None
    erased_by: str | None
    erasure_finished: bool


class Proved(Result, frozen=True, kw_only=True):
    """What a proof establishes. `events` and `since_events` are the sizes of its checkpoints."""

    proves: Literal["record", "erased_record", "erasure", "consistency"]
    ledger_id: str
    events: int
    checkpoint: str
    key: str
    signed_by: str
    record: ProvedRecord | None = None
    erasure: ProvedErasure | None = None
    since: str | None = None
    since_events: int | None = None


def check_proof(
    *, proof: Proof | FilePath, key: FilePath, checkpoint: FilePath | None = None
) -> Proved:
    """Check a proof or an erasure receipt. It needs no ledger, no home and no network.

    `proof`, `key` and `checkpoint` are each a file or its text. With `checkpoint`, the proof must
    be made under that checkpoint or be joined to it. A proof that does not hold raises
    `IntegrityError`.
    """
    from ...audit.evidence import inputs

    trusted = inputs.read_key(_text("key", key))
    if not isinstance(proof, Proof):
        source = _text("proof", proof)
        is_text = source.lstrip("\ufeff \t\r\n").startswith("{")
        proof = parse(source if is_text else inputs.read_text(source, "proof", _MOST_PROOF_BYTES))
    proven = check(proof, trusted)
    if checkpoint is not None:
        _require_joined(proven, inputs.read_checkpoint(_text("checkpoint", checkpoint)))
    proved = Proved(
        proves="consistency",
        ledger_id=proven.checkpoint.ledger_id,
        events=proven.checkpoint.size,
        checkpoint=proven.checkpoint.note,
        key=str(trusted),
        signed_by=str(proven.signer),
        since=proven.since.note if proven.since else None,
        since_events=proven.since.size if proven.since else None,
    )
    if proof.id is None and proven.since and not proven.events:
        return proved
    event = next((one for one in proven.events.values() if one.id == proof.id), None)
    if event is None:
        raise refusal("it does not hold the event that it claims to be about")
    if event.header.kind == ErasureBody.KIND:
        erasure = receipt.read(proven.events, event)
        return msgspec.structs.replace(proved, proves="erasure", erasure=erasure)
    record = _record(proven.events, event)
    proves = "erased_record" if record.erased_by else "record"
    return msgspec.structs.replace(proved, proves=proves, record=record)


def _text(name: str, given: object) -> str:
    if isinstance(given, str | os.PathLike) and isinstance(text := os.fspath(given), str):
        return text
    raise InvalidInput(f"`{name}` must be a file's path or its text, not {type(given).__name__}.")


def _require_joined(proven: Proven, kept: Checkpoint) -> None:
    carried = filter(None, (proven.checkpoint, proven.since))
    if not any(one.signed_text == kept.signed_text for one in carried):
        raise refusal(
            f"it is not joined to your checkpoint of {kept.size} events, as one made with "
            "`tallybook prove --since FILE` would be"
        )


def _record(events: dict[int, Event], event: Event) -> ProvedRecord:
    header, body = event.header, event.body
    erasures = (one for one in events.values() if one.header.kind == ErasureBody.KIND)
    erasure = next((one for one in erasures if event.seq in one.header.linked("erases")), None)
    if erasure and body is not None:
        raise refusal(f"it shows the content of {event.id}, which it says was erased")
    is_shown = body is not None and not isinstance(body, UnknownBody)
    return ProvedRecord(
        id=event.id,
        seq=event.seq,
        kind=header.kind,
        recorded_at=clock.to_datetime(header.recorded_at),
        valid_from=clock.to_optional_datetime(header.valid_from),
        valid_to=clock.to_optional_datetime(header.valid_to),
        content=msgspec.to_builtins(msgspec.structs.asdict(body)) if body and is_shown else None,
        erased_by=erasure.id if erasure else None,
        erasure_finished=bool(erasure and receipt.completion_of(events, erasure)),
    )
