"""`tallybook checkpoint`: the signed note and nothing else, so that it can be saved as it is."""

from typing import Any

from ..core.command import Invocation, command
from ..output import terminal


@command("checkpoint", section="Audit")
def run(invocation: Invocation, arguments: dict[str, Any]) -> None:
    """Print the signed head as a C2SP checkpoint, to keep somewhere else.

    `verify --checkpoint FILE` later shows that nothing up to this point was changed or dropped.
    """
    head = invocation.call("checkpoint", **arguments)
    terminal.say(terminal.as_json(head) if invocation.as_json else head.text.removesuffix("\n"))
