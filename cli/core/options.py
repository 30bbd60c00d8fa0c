"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_NAME_CHARS
from ...ledger.kinds.base import DEFAULT_PROJECT
from .command import Invocation


def format_option(*formats: str) -> Callable[[Any], Any]:
    return click.option("--format", type=click.Choice(formats), help="Default: text.")


def chosen_format(invocation: Invocation, format: str | None) -> Any:
    if invocation.as_json and format not in (None, "json"):
        raise InvalidInput(f"Give --json or --format {format}, not both.")
    return "json" if invocation.as_json else format or "text"


def project_name(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    if name is not None and not 0 < len(name) <= MAX_NAME_CHARS:
        raise click.BadParameter(f"a project's name has 1 to {MAX_NAME_CHARS} characters.")
    return name


def serving_options(function: Any) -> Any:
    """Adds `project`, and a flag for each field of `Access`."""
    options = [
        click.option("--allow-write", is_flag=True, help="Also serve what writes."),
        click.option("--allow-erase", is_flag=True, help="Also serve what destroys."),
        click.option(
            "--allow-review",
            is_flag=True,
            help="Count clients' dismissals and confirmations as a person's. Not for an agent.",
        ),
        click.option(
            "--record-shown", is_flag=True, help="Record the ids in each context and recall."
        ),
        click.option(
            "--reinforce-recalled", is_flag=True, help="Reinforce what is recalled together."
        ),
        click.option(
            "--project",
            default=DEFAULT_PROJECT,
            callback=project_name,
            help="The project of calls that name none. Audits and logs still cover all.",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function
