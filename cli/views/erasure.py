"""An erasure: what goes, what survives it, and whether it is finished."""

import msgspec

from ...memory.erasure.erase import Erasure
from ..layout import fields

_HEADLINES = {
    "preview": "This would erase {total} record(s). Nothing is erased yet.",
    "nothing_to_erase": "Nothing to erase.",
    "unfinished": "The erasure of {total} record(s) is NOT finished.",
    "finished": "Erased {total} record(s), and checked that their bytes are gone.",
}
_LABELS = {
    "items": "records",
    "still_citing": "kept, citing an erased record",
    "mentions": "kept, mentioning an erased value",
    "in_other_projects": "kept in other projects",
}


def render(erasure: Erasure) -> str:
    headline = _HEADLINES.get(erasure.status, erasure.status).format(total=erasure.total)
    details = {
        _LABELS.get(name, name): value
        for name, value in msgspec.to_builtins(erasure).items()
        if value and name not in ("status", "total")
    }
    return "\n".join([headline, *fields(details)])


def exit_status(erasure: Erasure) -> int:
    return int(erasure.status == "unfinished")
