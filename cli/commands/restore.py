"""`tallybook restore`, which also works where there is no ledger left to open."""

from typing import Any

import click

from ...memory.backups.restore import restore_to
from .. import views
from ..core.command import Invocation, command
from ..output import terminal


@command("restore")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def run(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Replace the ledger with a backup, and erase again all that was erased since.

    It verifies the backup, shows how many events it would drop, and asks. The ledger is untouched
    if anything fails. The exit status is 1 if you decline or an erasure is left unfinished.
    """
    if not (yes or arguments.get("dry_run")):
        terminal.note(views.render(restore_to(invocation.path, **arguments, dry_run=True)))
        if not terminal.confirm(f"Replace {invocation.path} with this backup?"):
            terminal.note("Nothing was restored.")
            return 1
    return invocation.show(restore_to(invocation.path, **arguments))
