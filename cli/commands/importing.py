"""`tallybook import`: any source into this ledger, or a whole ledger's export into a new one."""

from pathlib import Path
from typing import Any, get_args

import click

from ...exchange.intake.importing import Format, existing
from ...exchange.reading.source import Source
from ...ledger.base.errors import InvalidInput
from ..core.command import Invocation, command


@command("import_file", without=["format"])
@click.option(
    "--from",
    "--format",
    "format",
    type=click.Choice([*get_args(Format), "ledger"]),
    metavar="FORMAT",
    help=f"Default: told from its content. One of: {', '.join(get_args(Format))}, ledger.",
)
def import_file(invocation: Invocation, arguments: dict[str, Any], format: str | None) -> int:
    """Import another memory store, notes, transcripts or tables: files, folders or ZIPs.

    Importing a source again adds only what changed, and never what was erased here. The export of
    a whole ledger goes into a new file, which --db names.
    """
    from ...exchange.importers.formats import is_ledger_export

    source, *more = (Source(existing(path)) for path in arguments["path"] or [""])
    if format == "ledger" and more:
        raise InvalidInput("A ledger's export is imported by itself. Name one file.")
    if format == "ledger" or (format is None and not more and is_ledger_export(source)):
        return invocation.show(_import_ledger(source.path, invocation.path, arguments))
    return invocation.show(invocation.call("import_file", **arguments, format=format))


def _import_ledger(source: Path, destination: Path, arguments: dict[str, Any]) -> Any:
    from ...exchange.ledgers.importing import import_ledger

    for name in arguments.keys() - {"path", "dry_run"}:
        flag = name.replace("_", "-")
        raise InvalidInput(f"A ledger's export is imported exactly as it is. Leave out --{flag}.")
    return import_ledger(source, destination, dry_run=arguments.get("dry_run", False))
