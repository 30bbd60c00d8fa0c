"""`tallybook worklist`, which with --fix previews the safe repairs and then makes them."""

from typing import Any

import click

from ...audit.reports.wording import counted
from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_PAGE_ITEMS
from .. import views
from ..core.command import Invocation, command
from ..output import terminal

_SCOPE = {"project", "user", "agent", "run"}


@command("worklist")
@click.option("--fix", is_flag=True, help="Preview the safe repairs, then make them.")
@click.option("--root", metavar="NAME", help="With --fix: retract what has no path to this.")
@click.option("--yes", "-y", is_flag=True, help="With --fix: do not ask.")
def worklist(
    invocation: Invocation, arguments: dict[str, Any], fix: bool, root: str | None, yes: bool
) -> int:
    """List what needs tidying: duplicates, conflicts, what cites changed code, and more.

    It changes nothing without --fix, which runs `tidy`. The exit status is then 1 if you decline.
    """
    if not fix:
        if root is not None or yes:
            raise InvalidInput("--root and --yes go with --fix.")
        return invocation.show(invocation.call("worklist", **arguments))
    for name in sorted(arguments.keys() - _SCOPE):
        raise InvalidInput(
            f"--fix repairs one project as it is now. Leave out --{name.replace('_', '-')}."
        )
    arguments |= {"root": root, "limit": MAX_PAGE_ITEMS}
    # A mistyped path must be an error, and not a new ledger.
    invocation.open().close()
    preview = invocation.call("tidy", **arguments)
    if not preview.total:
        return invocation.show(preview)
    terminal.note(views.render(preview))
    if not (yes or terminal.confirm(f"Make {counted(preview.total, 'repair')}?")):
        terminal.note("Nothing was changed.")
        return 1
    made = invocation.call("tidy", **arguments, apply=preview.plan)
    return invocation.show(made, f"Made {counted(made.total, 'repair')} in one commit.")
