"""A restore in sentences, with its warnings last."""

from ...memory.backups.restore import Restore


def render(restore: Restore) -> str:
    is_done = restore.status == "restored"
    dropped = "unknown" if restore.dropped is None else f"{restore.dropped:,}"
    lines = [
        f"Restored the backup's {restore.backup_events:,} events, recorded as {restore.id}."
        if is_done
        else f"The backup verifies, and holds {restore.backup_events:,} events.",
        f"Later events {'dropped' if is_done else 'to drop'}: {dropped}",
        f"Records {'erased' if is_done else 'to erase'} again: {restore.erased_again:,}",
        *(f"Warning: {warning}" for warning in restore.warnings),
    ]
    if because := restore.unfinished_because:
        lines.append(f"An erasure is unfinished: {because}. The next write finishes it.")
    return "\n".join(lines)


def exit_status(restore: Restore) -> int:
    return int(restore.unfinished_because is not None)
