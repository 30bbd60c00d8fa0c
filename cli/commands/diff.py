"""`tallybook diff`: its two points may also be checkpoint files."""

import os
from typing import Any

import click

from ...ledger.base.errors import InvalidInput
from ..core.command import Invocation, command

_POINTS = ("since", "until")


@command("diff", section="Audit", without=_POINTS)
@click.argument("words", nargs=-1, metavar="SINCE [UNTIL]")
@click.option("--since", multiple=True, metavar="POINT", help="As this flag or by position.")
@click.option("--until", multiple=True, metavar="POINT", help="The same. Default: now.")
def run(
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
