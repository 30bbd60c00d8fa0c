"""`tallybook apply-retention`."""

from typing import Any

from ..core.command import Invocation, command
from ._erasing import ids_in, is_agreed, yes_option


@command("apply_retention", without=("previewed",))
@yes_option
def run(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Erase the records that are older than their retention rule allows.

    It shows what would go and asks first. Records under a legal hold stay. The exit status is 1 if
    you decline or the erasure is unfinished.
    """
    if not (yes or arguments.get("dry_run")):
        preview = invocation.call("apply_retention", **arguments, dry_run=True)
        if not is_agreed(preview):
            return 1
        arguments["previewed"] = ids_in(preview)
    erasure = invocation.call("apply_retention", **arguments)
    invocation.show(erasure)
    # A scheduled run that meets a hold has done all that it should.
    return int(erasure.status == "unfinished")
