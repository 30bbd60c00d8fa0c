"""`tallybook export`."""

from typing import Any

import click

from ...ledger.errors import InvalidInput
from ..command import Invocation, command
from ._copying import call_to_record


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
    read_only = arguments.get("headers_only", False)
    result = call_to_record(invocation, "export", arguments | {"file": target}, read_only)
    if target != "-":
        invocation.show(result)
