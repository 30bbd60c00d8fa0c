"""Commands for a server's named tokens."""

from typing import Any

from ..core.command import Invocation, command
from ..output import terminal


@command("create_token")
def create_token(invocation: Invocation, arguments: dict[str, Any]) -> None:
    made = invocation.call("create_token", **arguments)
    invocation.show(made, made.token)
    if not invocation.as_json:
        terminal.note(f"Created {made.id}. Keep the token now: it cannot be shown again.")
