"""`tallybook erasure-list`: the signed list and nothing else."""

from typing import Any

from ..core.command import Invocation, command
from ..output import terminal


@command("erasure_list", section="Erase and repair")
def run(invocation: Invocation, arguments: dict[str, Any]) -> None:
    made = invocation.call("erasure_list", **arguments)
    terminal.say(terminal.as_json(made) if invocation.as_json else made.text.removesuffix("\n"))
