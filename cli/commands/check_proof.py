"""`tallybook check-proof`, which opens no ledger."""

import click

from ...memory.proofs.checking import check_proof
from ...memory.proofs.proof import parse
from ..core.command import Invocation, command
from ..output import terminal


@command(section="Audit")
@click.argument("file")
@click.option("--key", required=True, metavar="KEY", help="The verifier key, or its file.")
@click.option("--checkpoint", metavar="FILE", help="A kept checkpoint that it must be joined to.")
def run(invocation: Invocation, file: str, key: str, checkpoint: str | None) -> int:
    """Check a proof or an erasure receipt with the ledger's key, and no ledger.

    FILE is what `prove` printed, or - for stdin. The exit status is 0 if the proof holds, 1 if it
    does not, and 2 if it cannot be read.
    """
    proof = parse(terminal.read_stdin("FILE")) if file == "-" else file
    return invocation.show(check_proof(proof=proof, key=key, checkpoint=checkpoint))
