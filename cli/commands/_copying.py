"""What the commands that copy content out of the ledger share."""

import os
from typing import Any

from ..core.command import Invocation
from ..output import terminal


def call_to_record(
    invocation: Invocation, operation: str, arguments: dict[str, Any], read_only: bool
) -> Any:
    """Open the ledger writable only where the file is, and print the result's warnings."""
    path = invocation.path
    is_writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    with invocation.open(read_only=read_only or not is_writable) as book:
        result = getattr(book, operation)(**arguments)
    for warning in result.warnings:
        terminal.note(f"Warning: {terminal.one_line(warning)}")
    return result
