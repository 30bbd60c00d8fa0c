"""A checked proof: what it establishes, and then what it does not."""

import msgspec

from ...memory.proofs.checking import Proved
from ..output.layout import fields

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


def render(proved: Proved) -> str:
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
