"""Commands that copy content out of the ledger, or check such a copy."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ...exchange.exports.destination import STDOUT
from ...exchange.exports.recording import holds_key
from ...ledger.base.errors import InvalidInput
from ...projections.tables.catalog import open_store
from ..core.command import Invocation, command
from ..output import terminal


@command("export", without=("file",))
@click.argument("place", metavar="[FILE]", required=False)
@click.option("--file", "-o", metavar="PATH", help="Where to write it. Default: stdout.")
def export(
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
    result = _copy_out(invocation, "export", arguments | {"file": target}, read_only)
    if target not in STDOUT:
        invocation.show(result)


def _holds_key(path: Path) -> bool:
    """Whether this home can sign. If not, avoid opening to write: that resumes erasures."""
    with closing(open_store(path, read_only=True)) as store, store.read() as snapshot:
        return holds_key(store, snapshot)


@command()
@click.argument("file")
@click.option("--key", metavar="KEY", help="The verifier key, or its file.")
@click.option(
    "--checkpoint", metavar="FILE", multiple=True, help="One that it must extend. Repeatable."
)
@click.option("--strict", is_flag=True, help="Exit with 1 on a verdict of warn too.")
def check_export(
    invocation: Invocation, file: str, key: str | None, checkpoint: tuple[str, ...], strict: bool
) -> int:
    """Check the chain and the signed head of a ledger export, with no ledger.

    FILE is what `export` wrote: whole, masked or headers only. The exit status is 0 if it holds, 1
    if it does not, and 2 if it cannot be read.
    """
    from ...exchange.ledgers.checking import check_export

    checked = check_export(file=file, key=key, checkpoint=checkpoint)
    return invocation.show(checked) or int(strict and checked.verdict == "warn")


@command("markdown_sync")
def markdown_sync(invocation: Invocation, arguments: dict[str, Any]) -> int:
    read_only = arguments.get("dry_run", False)
    return invocation.show(_copy_out(invocation, "markdown_sync", arguments, read_only))


def _copy_out(
    invocation: Invocation, operation: str, arguments: dict[str, Any], read_only: bool
) -> Any:
    """Run an operation that records its copy if it can write the ledger, and print warnings."""
    path = invocation.path
    is_writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    with invocation.open(read_only=read_only or not is_writable) as book:
        result = getattr(book, operation)(**arguments)
    for warning in result.warnings:
        terminal.note(f"Warning: {terminal.one_line(warning)}")
    return result
