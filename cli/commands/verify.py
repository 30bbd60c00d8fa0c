"""`tallybook verify`."""

from typing import Any

import click

from ..command import Invocation, command


@command("verify", section="Audit")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
def run(invocation: Invocation, arguments: dict[str, Any], strict: bool) -> int:
    """Run the eight checks on the whole ledger, or on one project, user or episode.

    It changes nothing and needs no network. The exit status is 0 for pass or warn, 1 for fail, and
    2 when nothing could be checked.
    """
    report = invocation.call("verify", **arguments)
    return invocation.show(report) or int(strict and report.verdict == "warn")
