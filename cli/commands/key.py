"""`tallybook key`: one line on stdout."""

from typing import Any

import click

from ..core.command import Invocation, command
from ..output import terminal


@command("key", section="Audit")
@click.option("--root", is_flag=True, help="The first key whose endorsements lead to that one.")
def run(invocation: Invocation, arguments: dict[str, Any], root: bool) -> None:
    keys = invocation.call("key", **arguments)
    terminal.say(terminal.as_json(keys) if invocation.as_json else keys.root if root else keys.key)
    if not (root or invocation.as_json) and len(keys.active) > 1 and keys.root != keys.key:
        terminal.note("This ledger has several writers. Give reviewers `tallybook key --root`.")
