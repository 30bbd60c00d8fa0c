"""Comparing a ledger with what this home witnessed of it."""

import msgspec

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


def key_mismatch(head: Head, accepted: set[str]) -> Mismatch | None:
    if not accepted or head.signer in head.controls.endorsed_from(accepted):
        return None
    return Mismatch(
        "key_not_accepted", "a head signed by a key that it accepts", f"one signed by {head.signer}"
    )
