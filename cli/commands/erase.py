"""`tallybook erase`: the preview, the question, and then only what was previewed."""

from typing import Any

import click

from .. import terminal, views
from ..command import Invocation, command


@command("erase")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def run(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Destroy records for good, with what was drawn from them. Selectors combine with AND.

    It shows what would go and asks first. The exit status is 1 if you decline or the erasure is
    unfinished. For something that is merely no longer true, use `retract`.
    """
    if not (yes or arguments.get("dry_run")):
        preview = invocation.call("erase", **arguments, dry_run=True)
        if not (preview.total or preview.already_erased):
            return invocation.show(preview)
        if preview.total:
            terminal.note(views.render(preview))
            if not terminal.confirm(f"Erase {preview.total} record(s) for good?"):
                terminal.note("Nothing was erased.")
                return 1
        # Records that start to match while the person reads the preview were not agreed to.
        selected = [one.id for one in preview.items if one.cause == "selected"]
        arguments["ids"] = selected + preview.already_erased
    return invocation.show(invocation.call("erase", **arguments))
