"""Checking a proof with a key and no ledger, and saying what it establishes."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.crypto import stamps
from ...ledger.crypto.checkpoint import Checkpoint, text_of
from ...ledger.event import Event, UnknownBody
from ...ledger.kinds.control import ErasureBody
from ..core.arguments import FilePath
from ..core.results import Result
from . import receipt
from .proof import Proof, Proven, check, parse, refusal
from .receipt import ProvedErasure

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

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
    """What a proof establishes. `events` and `since_events` are the sizes of its checkpoints.

    With `tsa_root`, what it is about `existed_by` that time, on the word of `stamped_by`.
    """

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
    existed_by: datetime | None = None
    stamped_by: str | None = None


def check_proof(
    *,
    proof: Proof | FilePath,
    key: FilePath,
    checkpoint: FilePath | None = None,
    tsa_root: FilePath | None = None,
) -> Proved:
    """Check a proof or an erasure receipt. It needs no ledger, no home and no network.

    Each argument is a file or its text. With `checkpoint`, the proof must be made under that
    checkpoint or be joined to it. With `tsa_root`, it must hold a timestamp from an authority
    under that root. A proof that does not hold raises `IntegrityError`.
    """
    from ...audit.evidence import inputs

    trusted = inputs.read_key(_text("key", key))
    roots = [] if tsa_root is None else inputs.read_roots(_text("tsa_root", tsa_root))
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
        return _dated(proved, proven, roots, proven.since.size, ())
    event = next((one for one in proven.events.values() if one.id == proof.id), None)
    if event is None:
        raise refusal("it does not hold the event that it claims to be about")
    times = (event.header.recorded_at, event.header.written_at)
    proved = _dated(proved, proven, roots, event.seq, times)
    if event.header.kind == ErasureBody.KIND:
        erasure = receipt.read(proven.events, event)
        return msgspec.structs.replace(proved, proves="erasure", erasure=erasure)
    record = _record(proven.events, event)
    proves = "erased_record" if record.erased_by else "record"
    return msgspec.structs.replace(proved, proves=proves, record=record)


def _dated(
    proved: Proved, proven: Proven, roots: Sequence["Certificate"], seq: int, times: Sequence[int]
) -> Proved:
    """With the time by which the event at `seq` existed. `times` are those that it claims."""
    if not roots:
        return proved
    covering = []
    for place, body in proven.stamps.items():
        text = text_of(proven.checkpoint.origin, body.size, body.root)
        try:
            stamp = stamps.verified(body.response, text, roots)
        except stamps.BadStamp as cause:
            raise refusal(f"in place of a timestamp it holds {cause}") from None
        for time in times:
            is_late = seq <= body.size and time > stamp.latest_before
            if is_late or (seq >= place and time < stamp.earliest_after):
                raise refusal(
                    f"its recorded time, {clock.to_text(time)}, contradicts a stamp that was made "
                    f"{'after' if is_late else 'before'} it, at {clock.to_text(stamp.time)}"
                )
        if seq <= body.size:
            covering.append(stamp)
    if not covering:
        raise refusal(
            "no timestamp in it covers what it is about, as one would in a proof made after "
            "`tallybook timestamp`"
        )
    first = min(covering, key=lambda one: one.existed_by)
    existed_by = clock.to_datetime(first.existed_by)
    return msgspec.structs.replace(proved, existed_by=existed_by, stamped_by=first.authority)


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
