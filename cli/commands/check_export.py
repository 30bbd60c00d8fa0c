"""`tallybook check-export`, which opens no ledger."""

import click

from ...exchange.ledgers.checking import check_export
from ..core.command import Invocation, command


@command(section="Audit")
@click.argument("file")
@click.option("--key", metavar="KEY", help="The verifier key, or its file.")
@click.option(
    "--checkpoint", metavar="FILE", multiple=True, help="One that it must extend. Repeatable."
)
@click.option("--strict", is_flag=True, help="Exit with 1 on a verdict of warn too.")
def run(
    invocation: Invocation, file: str, key: str | None, checkpoint: tuple[str, ...], strict: bool
) -> int:
    """Check the chain and the signed head of a ledger export, with no ledger.

    FILE is what `export` wrote: whole, masked or headers only. The exit status is 0 if it holds, 1
    if it does not, and 2 if it cannot be read.
    """
    checked = check_export(file=file, key=key, checkpoint=checkpoint)
    return invocation.show(checked) or int(strict and checked.verdict == "warn")
