"""`tallybook export-graph`."""

from typing import Any

import click

from ..core.command import Invocation, command
from ..output import terminal


@command()
@click.argument("file")
@click.option("--project", help="Only this project. Default: all.")
@click.option("--as-of", metavar="TIME", help="Draw what was true at this time.")
@click.option("--known-at", metavar="TIME", help="Draw what the ledger knew at this time or seq.")
@click.option("--mask", is_flag=True, help="Hide secrets, e-mail, phone, card, IBAN and SSN.")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
def export_graph(
    invocation: Invocation, file: str, mask: bool, overwrite: bool, **chosen: Any
) -> None:
    """Write the viewer's graph as one HTML file that works with no server and no network.

    Erasure cannot reach an export, so it is recorded in the ledger, and later receipts list it.
    """
    from ...server.core.access import Access
    from ...server.core.masked_service import MaskedService
    from ...server.core.service import Service
    from ...server.viewer.graph_export import export_graph

    arguments = chosen | {"all_scopes": True, "all_projects": chosen["project"] is None}
    with (MaskedService if mask else Service)(invocation.path, Access()) as service:
        result = export_graph(service, file, arguments, overwrite=overwrite)
    if file != "-":
        invocation.show(result, f"Wrote {result.path}.")
    for warning in result.warnings:
        terminal.note(f"Warning: {terminal.one_line(warning)}")
