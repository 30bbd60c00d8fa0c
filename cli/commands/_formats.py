"""The `--format` flag."""

from collections.abc import Callable
from typing import Any

import click

from ...ledger.base.errors import InvalidInput
from ..core.command import Invocation


def format_option(*formats: str) -> Callable[[Any], Any]:
    return click.option("--format", type=click.Choice(formats), help="Default: text.")


def chosen_format(invocation: Invocation, format: str | None) -> Any:
    if invocation.as_json and format not in (None, "json"):
        raise InvalidInput(f"Give --json or --format {format}, not both.")
    return "json" if invocation.as_json else format or "text"
