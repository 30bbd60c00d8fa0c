"""How a replica tells the ledger that it exists, and which erasures it has checked.

It may have no key that can write. So it leaves a report, signed with a key of its own, beside the
log, and the next host that writes records it as an event.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated

import msgspec

from ..controls import Controls
from ..crypto.keys import VerifierKey
from ..event import encode_json
from ..kinds.records import NoteBody
from ..kinds.replicas import ReplicaBody
from ..snapshot import Snapshot
from ..transaction import Transaction
from .membership import Membership

NAME_PATTERN = r"\A[\w.-]{1,64}\Z"
_DOMAIN = b"tallybook replica report v1\n"
_SIGNATURE_BYTES = 64


class Report(msgspec.Struct, frozen=True):
    """`event_hash` is of the event `checked_through`, which ties the report to this history."""

    ledger_id: str
    replica: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    name: Annotated[str, msgspec.Meta(pattern=NAME_PATTERN)]
    checked_through: Annotated[int, msgspec.Meta(ge=0)] = 0
    event_hash: bytes = b""


def signed(member: Membership, ledger_id: str, through: int = 0, event_hash: bytes = b"") -> bytes:
    report = encode_json(Report(ledger_id, member.replica, member.name, through, event_hash))
    return member.signer.sign(_DOMAIN + report) + report


def standings(controls: Controls) -> dict[str, ReplicaBody]:
    return {body.replica: body for _, body in controls.of_kind(ReplicaBody)}


def last_erasure(controls: Controls) -> int:
    """The last one that removed anything."""
    return max(controls.erased.values(), default=0)


def news_in(snapshot: Snapshot, posted: Iterable[bytes]) -> Iterator[Report]:
    """The reports that are genuine and not yet recorded. Any other is passed over."""
    known = {one: body.checked_through for one, body in standings(snapshot.controls).items()}
    for blob in posted:
        with suppress(ValueError, TypeError):
            signature, text = blob[:_SIGNATURE_BYTES], blob[_SIGNATURE_BYTES:]
            report = msgspec.json.decode(text, type=Report)
            through, key = report.checked_through, bytes.fromhex(report.replica)
            if (
                known.get(report.replica, -1) < through <= snapshot.head.tree.size
                and report.ledger_id == snapshot.controls.ledger_id
                and (not through or snapshot.head.tree.event_hash(through) == report.event_hash)
                and VerifierKey("replica", key).verifies(signature, _DOMAIN + text)
            ):
                known[report.replica] = through
                yield report


def record(transaction: Transaction, posted: Iterable[bytes], place: str) -> None:
    known = standings(transaction.controls)
    for report in list(news_in(transaction, posted)):
        links = None
        if report.replica not in known:
            note = NoteBody(details={"name": report.name, "log": place})
            links = {"note": [transaction.append(note).seq]}
        body = ReplicaBody(replica=report.replica, checked_through=report.checked_through)
        transaction.append(body, links=links)
