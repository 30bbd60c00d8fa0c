"""`tallybook create-verifier-key`, which needs no ledger."""

import click

from ..core.command import Invocation, command


@command()
@click.argument("key_file")
def run(invocation: Invocation, key_file: str) -> int:
    """Make a verifier's private key in a new file, and print its public key.

    Give the public key to `trust-verifier`, and the file to `attest` or `sign-fact`.
    """
    from ...memory.proofs.verifiers import create_verifier_key

    return invocation.show(create_verifier_key(key_file=key_file))
