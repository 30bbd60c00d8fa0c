"""What the commands that serve, or set a server up, share."""

from typing import Any

import click

from ...ledger.base.limits import MAX_NAME_CHARS
from ...ledger.kinds.base import DEFAULT_PROJECT


def project_name(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    if name is not None and not 0 < len(name) <= MAX_NAME_CHARS:
        raise click.BadParameter(f"a project's name has 1 to {MAX_NAME_CHARS} characters.")
    return name


def serving_options(function: Any) -> Any:
    """Adds `allow_write`, `allow_erase` and `project`."""
    options = [
        click.option("--allow-write", is_flag=True, help="Also serve what writes."),
        click.option("--allow-erase", is_flag=True, help="Also serve what destroys."),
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
