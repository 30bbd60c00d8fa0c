"""An erasure: what goes, what survives it, and whether it is finished."""

import msgspec

from ...audit.reports.wording import counted
from ...memory.erasure.erase import Erasure
from ..output.layout import fields

_HEADLINES = {
    "preview": "This would erase {records}. Nothing is erased yet.",
    "nothing_to_erase": "Nothing to erase.",
    "blocked": "Nothing was erased: every matching record is outstanding.",
    "unfinished": "The erasure of {records} is NOT finished.",
    "finished": "Erased {records}, and checked that the bytes are gone.",
}
_LABELS = {
    "items": "records",
    "outstanding": "outstanding, NOT erased",
    "still_citing": "kept, citing an erased record",
    "mentions": "kept, mentioning an erased value",
    "in_other_projects": "kept in other projects",
}


def render(erasure: Erasure) -> str:
    headline = _HEADLINES[erasure.status].format(records=counted(erasure.total, "record"))
    details = {
        _LABELS.get(name, name): value
        for name, value in msgspec.to_builtins(erasure).items()
        if value and name not in ("status", "total", "receipt")
    }
    closing = ["", f"For the receipt: tallybook prove {erasure.id}"] if erasure.receipt else []
    return "\n".join([headline, *fields(details), *closing])


def exit_status(erasure: Erasure) -> int:
    is_partial = erasure.status != "preview" and bool(erasure.outstanding)
    return int(is_partial or erasure.status == "unfinished")
