"""`tallybook export`."""

from typing import Any

import click

from ...ledger.errors import InvalidInput
from .. import terminal
from ..command import Invocation, command
from ._copying import open_to_record


@command("export", section="Read", without=("file",))
@click.argument("place", metavar="[FILE]", required=False)
@click.option("--file", "-o", metavar="PATH", help="Where to write it. Default: stdout.")
def run(
    invocation: Invocation, arguments: dict[str, Any], place: str | None, file: str | None
) -> None:
    """Write out the whole ledger, or its current state as JSON, CSV, GraphML or MCP memory.

    Without FILE it goes to stdout. Erasure cannot reach an export, so one that holds content is
    recorded in the ledger, and later erasure receipts list it.
    """
    if place is not None and file is not None:
        raise InvalidInput("Give FILE or --file, not both.")
    target = next(one for one in (place, file, "-") if one is not None)
    with open_to_record(invocation, read_only=arguments.get("headers_only", False)) as book:
        result = getattr(book, "export")(file=target, **arguments)  # noqa: B009
    if target != "-":
        invocation.show(result)
    for warning in result.warnings:
        terminal.note(f"Warning: {terminal.one_line(warning)}")
