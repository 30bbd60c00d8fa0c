"""Comparing a ledger with what this home witnessed of it."""

import apsw
import msgspec

from .event import encode_json
from .kinds import BODIES
from .kinds.base import Control
from .kinds.control import HeadRef, Replacement
from .snapshot import Head

ADOPT_ADVICE = (
    "If you did this on purpose, run `tallybook adopt` to accept the file as it is. "
    "Otherwise put the right file back."
)


class Mismatch(msgspec.Struct, frozen=True):
    code: str
    expected: str
    found: str

    def __str__(self) -> str:
        return f"This home expected {self.expected}, and found {self.found}. {ADOPT_ADVICE}"


def divergence(head: Head, earlier: HeadRef) -> Mismatch | None:
    """Why the head does not extend an earlier one, if it does not."""
    ledger_id, size = head.controls.ledger_id, head.checkpoint.size
    if earlier.ledger_id != ledger_id:
        return Mismatch("replaced", f"ledger {earlier.ledger_id}", f"ledger {ledger_id}")
    if earlier.size > size:
        return Mismatch("rolled_back", f"at least {earlier.size} events", f"only {size}")
    root = head.checkpoint.root if earlier.size == size else head.tree.root_at(earlier.size)
    if root != earlier.root:
        return Mismatch("forked", f"the same first {earlier.size} events", "different ones")
    return None


def head_mismatch(head: Head, witnessed: HeadRef, accepted: set[str]) -> Mismatch | None:
    mismatch = divergence(head, witnessed)
    # A writer may stop between recording that it abandons a head and telling the witness.
    if (
        mismatch
        and head.signer in head.controls.endorsed_from(accepted)
        and any(body.abandoned == witnessed for _, body in head.controls.of_kind(Replacement))
    ):
        return None
    return mismatch


def skipped_controls(db: apsw.Connection, head: Head) -> list[int]:
    """Control events that the head's control chain passes over, which undoes them.

    The holder of the key could otherwise extend a kept checkpoint and still take back an erasure.
    """
    kinds = [kind for kind, body_type in BODIES.items() if issubclass(body_type, Control)]
    query = "SELECT seq FROM events WHERE kind IN (SELECT value FROM json_each(?))"
    found = {seq for (seq,) in db.execute(query, (encode_json(kinds).decode(),))}
    return sorted(found - {event.seq for event in head.controls.events})


def key_mismatch(head: Head, accepted: set[str]) -> Mismatch | None:
    if not accepted or head.signer in head.controls.endorsed_from(accepted):
        return None
    return Mismatch(
        "key_not_accepted", "a head signed by a key that it accepts", f"one signed by {head.signer}"
    )
