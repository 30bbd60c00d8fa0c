"""What a restore cannot put right, said before it is done."""

from ...ledger.kinds.backups import BackupBody
from ...ledger.remembered import Remembered
from ...ledger.snapshot import Head
from .replaced import Replaced


def cautions(
    backup: Head,
    replaced: Replaced,
    known: Remembered,
    *,
    held: set[str],
    accepted: set[str],
    stowaways: list[str],
    has_key: bool,
    listed_at: str | None,
) -> list[str]:
    """`held` and `accepted` are this home's keys, and `listed_at` the erasure list's time."""
    found = list(replaced.warnings)
    active = backup.controls.active_keys.keys()
    if replaced.remembered is None:
        all_keys = {*accepted, *active, *(change.key for change in known.key_changes)}
        if not accepted or all_keys - held:
            found.append(_unknown_erasures(bool(accepted and held), listed_at))
    if replaced.remembered is None and replaced.dropped != 0 and not _is_followed(backup, known):
        found.append(
            "This home does not know of legal holds, retention rules, verifier changes, backups, "
            "exports or imports made after the backup. Any that there were are lost."
        )
    found += [
        f"The backup's table {name!r}, which Tallybook did not make, is left out."
        for name in stowaways
    ]
    if not (accepted or has_key):
        found.append("This home has never seen this ledger, so nothing says who signed the backup.")
    if not held & active:
        found.append(
            "This home holds none of the backup's keys, so another takes over. Reviewers will need "
            "the key that `tallybook key` then prints."
        )
    found += [
        f"The retired key {change.endorsed_by} is valid again, as this home does not hold it."
        for change in known.key_changes
        if change.retires_endorser and change.endorsed_by in active - held
    ]
    return found


def _is_followed(backup: Head, known: Remembered) -> bool:
    """Whether the witness was already keeping such events when the backup was taken."""
    taken = {event.id for event, _ in backup.controls.of_kind(BackupBody)[-1:]}
    return any(act.id in taken for act in known.acts)


def _unknown_erasures(has_witness: bool, listed_at: str | None) -> str:
    whose = "Erasures that another writer made" if has_witness else "Erasures made"
    if listed_at:
        return f"{whose} after the erasure list ({listed_at}) are unknown, and are not re-applied."
    return (
        f"{whose} after the backup are unknown, so erased records may come back. "
        "Pass --erasures with a list from `tallybook erasure-list`, or erase them again."
    )
