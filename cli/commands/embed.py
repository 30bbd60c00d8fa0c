"""`tallybook embed`, without the argument that only Python can give."""

from typing import Any

from ..core.command import Invocation, command


@command("embed", without=("function",))
def embed(invocation: Invocation, arguments: dict[str, Any]) -> int:
    return invocation.show(invocation.call("embed", **arguments))
