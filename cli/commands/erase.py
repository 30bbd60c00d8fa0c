"""`tallybook erase`: the preview, the question, and then only what was previewed."""

from typing import Any

from ..command import Invocation, command
from ._erasing import ids_in, is_agreed, yes_option


@command("erase")
@yes_option
def run(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Destroy records for good, with what was drawn from them. Selectors combine with AND.

    It shows what would go and asks first. The exit status is 1 if you decline, if the erasure is
    unfinished, or if matching records are outstanding. For something that is merely no longer
    true, use `retract`.
    """
    if not (yes or arguments.get("dry_run")):
        preview = invocation.call("erase", **arguments, dry_run=True)
        if not is_agreed(preview):
            return 1
        arguments["previewed"] = ids_in(preview)
    return invocation.show(invocation.call("erase", **arguments))
