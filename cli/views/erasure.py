"""Erasures and restores."""

import msgspec

from ...audit.reports.wording import counted
from ...memory.backups.restore import Restore
from ...memory.erasure.procedure import Erasure
from ...memory.erasure.redact import Redaction
from ..output.layout import cell, fields
from .registry import view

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


def _is_incomplete(erasure: Erasure) -> bool:
    is_partial = erasure.status != "preview" and bool(erasure.outstanding)
    return is_partial or erasure.status == "unfinished"


@view(Erasure, fails=_is_incomplete)
def _erasure(erasure: Erasure) -> str:
    """An erasure: what goes, what survives it, and whether it is finished."""
    headline = _HEADLINES[erasure.status].format(records=counted(erasure.total, "record"))
    details = {
        _LABELS.get(name, name): value
        for name, value in msgspec.to_builtins(erasure).items()
        if value and name not in ("status", "total", "receipt")
    }
    closing = ["", f"For the receipt: tallybook prove {erasure.id}"] if erasure.receipt else []
    return "\n".join([headline, *fields(details), *closing])


@view(Redaction, fails=_is_incomplete)
def _redaction(redaction: Redaction) -> str:
    """What the record says afterwards, and what was recorded again with it."""
    if not redaction.total:
        return (
            f"Nothing can be changed: the legal hold {redaction.outstanding[0].hold} protects it."
        )
    done = f"It is replaced by {redaction.replacement_id}, which says:"
    lines = [
        "It would say:" if redaction.status == "preview" else done,
        f"  {cell(redaction.text)}",
    ]
    if redaction.total > 1:
        lines.append(f"With it: {counted(redaction.total - 1, 'dependent record')}.")
    if redaction.mentions:
        lines.append(f"Still to review: {', '.join(redaction.mentions)}")
    if redaction.unfinished_because:
        lines.append(f"The erasure is NOT finished. {redaction.unfinished_because}")
    if redaction.receipt:
        lines.append(f"For the receipt: tallybook prove {redaction.id}")
    return "\n".join(lines)


@view(Restore, fails=lambda restore: restore.unfinished_because is not None)
def _restore(restore: Restore) -> str:
    """A restore in sentences, with its warnings last."""
    is_done = restore.status == "restored"
    dropped = "unknown" if restore.dropped is None else f"{restore.dropped:,}"
    lines = [
        f"Restored the backup's {restore.backup_events:,} events, recorded as {restore.id}."
        if is_done
        else f"The backup verifies, and holds {restore.backup_events:,} events.",
        f"Later events {'dropped' if is_done else 'to drop'}: {dropped}",
        f"Records {'erased' if is_done else 'to erase'} again: {restore.erased_again:,}",
        *(
            f"{'Kept' if is_done else 'To keep'}: {count:,} {kind.replace('_', ' ')} event(s)"
            for kind, count in restore.carried.items()
        ),
        *(f"Warning: {warning}" for warning in restore.warnings),
    ]
    if because := restore.unfinished_because:
        lines.append(f"An erasure is unfinished: {because}. The next write finishes it.")
    return "\n".join(lines)
