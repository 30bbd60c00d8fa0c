"""Commands for checkpoints, proofs and keys. Those that check a proof open no ledger."""

from typing import Any

import click

from ...ledger.base.errors import InvalidInput
from ..core.command import Invocation, command
from ..output import terminal


@command("checkpoint")
def checkpoint(invocation: Invocation, arguments: dict[str, Any]) -> None:
    """Print the signed head as a C2SP checkpoint, to keep somewhere else.

    `verify --checkpoint FILE` later shows that nothing up to this point was changed or dropped.
    """
    head = invocation.call("checkpoint", **arguments)
    invocation.show(head, head.text.removesuffix("\n"))


@command("prove")
def prove(invocation: Invocation, arguments: dict[str, Any]) -> None:
    """Print a proof of one record, one erasure, or that one checkpoint extends another.

    Save it to a file. `check-proof` checks it with the ledger's key and no ledger. --since and
    --until each take a checkpoint's file.
    """
    from ...audit.evidence.inputs import read_checkpoint

    for name in arguments.keys() & {"since", "until"}:
        arguments[name] = read_checkpoint(arguments[name]).note
    proof = invocation.call("prove", **arguments).to_json()
    terminal.say(terminal.safe_to_save(proof).removesuffix("\n"))


@command()
@click.argument("file")
@click.option("--key", required=True, metavar="KEY", help="The verifier key, or its file.")
@click.option("--checkpoint", metavar="FILE", help="A kept checkpoint that it must be joined to.")
@click.option("--tsa-root", metavar="FILE", help="The root that its timestamp must verify under.")
def check_proof(
    invocation: Invocation, file: str, key: str, checkpoint: str | None, tsa_root: str | None
) -> int:
    """Check a proof or an erasure receipt with the ledger's key, and no ledger.

    FILE is what `prove` printed, or - for stdin. The exit status is 0 if the proof holds, 1 if it
    does not, and 2 if it cannot be read.
    """
    from ...memory.proofs.checking import check_proof
    from ...memory.proofs.proof import parse

    proof = parse(terminal.read_stdin("FILE")) if file == "-" else file
    return invocation.show(
        check_proof(proof=proof, key=key, checkpoint=checkpoint, tsa_root=tsa_root)
    )


@command()
@click.argument("file")
@click.option("--key", required=True, help="The ledger's verifier key, or its file.")
def receipt(invocation: Invocation, file: str, key: str) -> None:
    """Check an erasure receipt, and print it as an HTML page.

    FILE is what `tallybook prove` printed for the erasure's id. It needs no ledger. A receipt that
    does not hold gives no page.
    """
    from ...memory.proofs.receipt_page import page

    if invocation.as_json:
        raise InvalidInput("`receipt` prints HTML. For JSON, use `tallybook check-proof --json`.")
    terminal.say(page(file, key))


@command("key")
@click.option("--root", is_flag=True, help="The first key whose endorsements lead to that one.")
def key(invocation: Invocation, arguments: dict[str, Any], root: bool) -> None:
    keys = invocation.call("key", **arguments)
    invocation.show(keys, keys.root if root else keys.key)
    if not (root or invocation.as_json) and len(keys.active) > 1 and keys.root != keys.key:
        terminal.note("This ledger has several writers. Give reviewers `tallybook key --root`.")


@command("request_key")
def request_key(invocation: Invocation, arguments: dict[str, Any]) -> None:
    made = invocation.call("request_key", **arguments)
    invocation.show(made, made.key)


@command()
@click.argument("key_file")
def create_verifier_key(invocation: Invocation, key_file: str) -> int:
    """Make a verifier's private key in a new file, and print its public key.

    Give the public key to `trust-verifier`, and the file to `attest` or `sign-fact`.
    """
    from ...memory.proofs.verifiers import create_verifier_key

    return invocation.show(create_verifier_key(key_file=key_file))
