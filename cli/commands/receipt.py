"""`tallybook receipt`."""

import click

from ...ledger.base.errors import InvalidInput
from ..core.command import Invocation, command
from ..output import terminal


@command(section="Audit")
@click.argument("file")
@click.option("--key", required=True, help="The ledger's verifier key, or its file.")
def run(invocation: Invocation, file: str, key: str) -> None:
    """Check an erasure receipt, and print it as an HTML page.

    FILE is what `tallybook prove` printed for the erasure's id. It needs no ledger. A receipt that
    does not hold gives no page.
    """
    from ...memory.proofs.receipt_page import page

    if invocation.as_json:
        raise InvalidInput("`receipt` prints HTML. For JSON, use `tallybook check-proof --json`.")
    terminal.say(page(file, key))
