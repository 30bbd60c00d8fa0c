"""Checked proofs and signed facts."""

import msgspec

from ...memory.proofs.attestations import SignedFact
from ...memory.proofs.checking import Proved
from ..output.layout import fields
from ..output.terminal import as_json
from .registry import view

_CLAIMS = {
    "record": (
        "this record is in the ledger.",
        "that the record is true, or that it was not retracted, superseded or erased since",
    ),
    "erased_record": (
        "this record was in the ledger, and an erasure names it.",
        "that no copy of it exists elsewhere",
    ),
    "erasure": (
        "this erasure was recorded, and its bytes were recorded as checked gone.",
        "that the copies listed, or any that were never recorded, are gone",
    ),
    "consistency": (
        "the later checkpoint extends the earlier one.",
        "that it is the latest, or the only one that does",
    ),
}


@view(Proved)
def _proved(proved: Proved) -> str:
    """A checked proof: what it establishes, and then what it does not."""
    claim, limit = _CLAIMS[proved.proves]
    shown = msgspec.to_builtins(proved)
    for name in ("proves", "checkpoint", "since", "key"):
        del shown[name]
    if record := shown["record"]:
        content = record["content"] or {}
        record["content"] = {
            k: v for k, v in content.items() if k == "value" or v not in (None, [])
        }
        if not record["erased_by"]:
            del record["erasure_finished"]
    lines = [f"The proof holds: {claim}", "", *fields(shown), "", f"It does not prove {limit}."]
    return "\n".join(lines)


@view(SignedFact)
def _signed_fact(signed: SignedFact) -> str:
    """A signature is for passing on, so it is printed as `submit-attestation` reads it."""
    return as_json(signed)
