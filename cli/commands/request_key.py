"""`tallybook request-key`: one line on stdout."""

from typing import Any

from ..core.command import Invocation, command
from ..output import terminal


@command("request_key", section="Set up and serve")
def run(invocation: Invocation, arguments: dict[str, Any]) -> None:
    made = invocation.call("request_key", **arguments)
    terminal.say(terminal.as_json(made) if invocation.as_json else made.key)
