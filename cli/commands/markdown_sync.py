"""`tallybook markdown-sync`."""

from typing import Any

from ..core.command import Invocation, command
from ._copying import call_to_record


@command("markdown_sync")
def run(invocation: Invocation, arguments: dict[str, Any]) -> int:
    read_only = arguments.get("dry_run", False)
    return invocation.show(call_to_record(invocation, "markdown_sync", arguments, read_only))
