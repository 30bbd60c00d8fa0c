"""What a restore cannot put right, said before it is done."""

from ...ledger.remembered import Remembered
from ...ledger.snapshot import Head
from .replaced import Replaced

_DROPPED_RULES = {
    "hold": "legal hold(s) placed after the backup. Place them again",
    "hold_release": "release(s) of a legal hold. Those holds stand again",
    "retention": "change(s) to retention rules. Check the rules before you apply them",
    "verifier": "trusted verifier(s) added after the backup. Add them again",
    "verifier_revocation": "revocation(s) of a verifier. Revoke them again",
}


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
    for kind, advice in _DROPPED_RULES.items():
        if count := replaced.dropped_controls[kind]:
            found.append(f"This drops {count} {advice}.")
    if not replaced.common_size and replaced.dropped != 0:
        found.append(
            "Any legal hold, retention rule or verifier change made after the backup is lost, and "
            "receipts will not list the backups, exports and imports made after it."
        )
    may_drop_imports = not replaced.common_size or replaced.dropped_controls["import"]
    size = backup.checkpoint.size
    if may_drop_imports and known.origins and any(seq > size for seq, _ in known.erased):
        found.append(
            "Records that arrived after the backup were erased. If an import brought them, "
            "importing that source again brings them back, so erase them again after it."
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


def _unknown_erasures(has_witness: bool, listed_at: str | None) -> str:
    whose = "Erasures that another writer made" if has_witness else "Erasures made"
    if listed_at:
        return f"{whose} after the erasure list ({listed_at}) are unknown, and are not re-applied."
    return (
        f"{whose} after the backup are unknown, so erased records may come back. "
        "Pass --erasures with a list from `tallybook erasure-list`, or erase them again."
    )
