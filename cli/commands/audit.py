"""Commands that examine a ledger."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...ledger.base.errors import Error, InvalidInput
from ..core.command import Invocation, command
from ..core.options import chosen_format, format_option
from ..output import terminal

if TYPE_CHECKING:
    from ...audit.reports.outcome import Outcome

_POINTS = ("since", "until")


@command("verify", without=("checks",))
@click.argument("ledgers", nargs=-1, metavar="[LEDGER]...")
@format_option("text", "json", "junit", "html")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
def verify(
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


@command("diff", without=_POINTS)
@click.argument("words", nargs=-1, metavar="SINCE [UNTIL]")
@click.option("--since", multiple=True, metavar="POINT", help="As this flag or by position.")
@click.option("--until", multiple=True, metavar="POINT", help="The same. Default: now.")
def diff(
    invocation: Invocation,
    arguments: dict[str, Any],
    words: tuple[str, ...],
    since: tuple[str, ...],
    until: tuple[str, ...],
) -> int:
    """List what was added, changed, retracted and erased between two points, oldest first.

    A point is a time, a seq or a checkpoint's file.
    """
    from ...audit.evidence.inputs import read_checkpoint

    points = [*since, *words, *until]
    if not (since or words) or len(since) > 1 or len(until) > 1 or len(points) > 2:
        raise InvalidInput("diff takes where to start and, if not now, where to end.")
    for name, point in zip(_POINTS, points, strict=False):
        is_file = not point.isdigit() and os.path.exists(os.path.expanduser(point))
        arguments[name] = read_checkpoint(point).note if is_file else point
    return invocation.show(invocation.call("diff", **arguments))


@command("coverage", without=("questions",))
@click.option("--questions", metavar="FILE", help="JSON, JSON Lines, CSV, or one question a line.")
@click.option("--encoding", help="The file's encoding, if it is not recognised.")
def coverage(
    invocation: Invocation, arguments: dict[str, Any], questions: str | None, encoding: str | None
) -> int:
    """Ask many questions, and report which ones miss and which records none of them reaches."""
    from ...memory.search.questions import read_questions

    if questions is not None:
        arguments["questions"] = read_questions(Path(questions).expanduser(), encoding)
    return invocation.show(invocation.call("coverage", **arguments))
