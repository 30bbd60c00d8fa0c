"""`tallybook coverage`."""

from pathlib import Path
from typing import Any

import click

from ..core.command import Invocation, command


@command("coverage", section="Audit", without=("questions",))
@click.option("--questions", metavar="FILE", help="JSON, JSON Lines, CSV, or one question a line.")
@click.option("--encoding", help="The file's encoding, if it is not recognised.")
def run(
    invocation: Invocation, arguments: dict[str, Any], questions: str | None, encoding: str | None
) -> int:
    """Ask many questions, and report which ones miss and which records none of them reaches."""
    from ...memory.search.questions import read_questions

    if questions is not None:
        arguments["questions"] = read_questions(Path(questions).expanduser(), encoding)
    return invocation.show(invocation.call("coverage", **arguments))
