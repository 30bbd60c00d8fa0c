"""`tallybook prove`: the proof file on stdout. Its checkpoints come from files."""

from typing import Any

from ..core.command import Invocation, command
from ..output import terminal


@command("prove", section="Audit")
def run(invocation: Invocation, arguments: dict[str, Any]) -> None:
    """Print a proof of one record, one erasure, or that one checkpoint extends another.

    Save it to a file. `check-proof` checks it with the ledger's key and no ledger. --since and
    --until each take a checkpoint's file.
    """
    from ...audit.evidence.inputs import read_checkpoint

    for name in arguments.keys() & {"since", "until"}:
        arguments[name] = read_checkpoint(arguments[name]).note
    terminal.say(invocation.call("prove", **arguments).to_json().removesuffix("\n"))
