"""`tallybook verify`."""

from typing import TYPE_CHECKING, Any

import click

from ...ledger.base.errors import Error, InvalidInput
from ..core.command import Invocation, command
from ..output import terminal
from ._formats import chosen_format, format_option

if TYPE_CHECKING:
    from ...audit.reports.outcome import Outcome


@command("verify", section="Audit", without=("checks",))
@click.argument("ledgers", nargs=-1, metavar="[LEDGER]...")
@format_option("text", "json", "junit", "html")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
def run(
    invocation: Invocation,
    arguments: dict[str, Any],
    ledgers: tuple[str, ...],
    format: str | None,
    strict: bool,
) -> int:
    """Run the eight checks on each ledger, or on one project, user or episode.

    It changes nothing and needs no network. The exit status is 0 for pass or warn, 1 for fail, and
    2 when a ledger could not be checked.
    """
    from ...audit.reports import formats
    from ...audit.reports.outcome import overall

    chosen = chosen_format(invocation, format)
    for name in ("probe", "checkpoint"):
        if arguments.get(name) == []:
            raise InvalidInput(f"--{name} was given nothing, so a pass would say nothing about it.")
    if ledgers and invocation.db is not None:
        raise InvalidInput("Name the ledgers by position or with --db, not both.")
    if len(ledgers) > 1:
        outcomes = [_outcome(ledger, arguments) for ledger in ledgers]
    else:
        only = Invocation(ledgers[0], invocation.as_json) if ledgers else invocation
        outcomes = [only.call("verify", **arguments)]
    terminal.say(formats.render(outcomes, chosen, strict=strict))
    return {"pass": 0, "warn": int(strict), "fail": 1, "error": 2}[overall(outcomes)]


def _outcome(ledger: str, arguments: dict[str, Any]) -> "Outcome":
    from ...audit.reports.outcome import Unchecked

    try:
        report: Outcome = Invocation(ledger, as_json=False).call("verify", **arguments)
    except (Error, OSError) as cause:
        return Unchecked(path=ledger, error=str(cause))
    return report
