"""`tallybook export`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ...exchange.exports.destination import STDOUT
from ...exchange.exports.recording import holds_key
from ...ledger.base.errors import InvalidInput
from ...projections.tables.catalog import open_store
from ..core.command import Invocation, command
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
    read_only = arguments.get("headers_only") or not _holds_key(invocation.path)
    result = call_to_record(invocation, "export", arguments | {"file": target}, read_only)
    if target not in STDOUT:
        invocation.show(result)


def _holds_key(path: Path) -> bool:
    """Asked first, because merely opening a book to write finishes an unfinished erasure."""
    with closing(open_store(path, read_only=True)) as store, store.read() as snapshot:
        return holds_key(store, snapshot)
