"""`tallybook backups` and `tallybook purge-backups`."""

from typing import Any

import click

from ..core.command import Invocation, command
from ..output import terminal


@command("backups")
def backups(invocation: Invocation, arguments: dict[str, Any]) -> int:
    """List the backups, newest first, each with its state. Or verify one.

    With --verify, the exit status is 1 unless that backup verifies.
    """
    listed = invocation.call("backups", **arguments)
    invocation.show(listed)
    return int(arguments.get("verify") is not None and listed.items[0].state != "verified")


@command("purge_backups")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def purge_backups(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Delete all but the newest KEEP backups, and record each deletion.

    It shows what would go and asks first. Only a backup that verifies counts as kept.
    """
    if not (yes or arguments.get("dry_run")):
        going = invocation.call("purge_backups", **arguments | {"dry_run": True}).purged
        for one in going:
            terminal.note(str(one.path))
        if going and not terminal.confirm(f"Delete {len(going)} backup(s) for good?"):
            terminal.note("Nothing was deleted.")
            return 1
    return invocation.show(invocation.call("purge_backups", **arguments))
