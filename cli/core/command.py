"""A function or an operation as a click command. `commands/__init__.py` has an example."""

import inspect
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from ...book import Book
from ...opening import run_once
from ...operations import OPERATIONS
from ..output import terminal
from .flags import Flags
from .location import Location, locate


class Invocation:
    """One run of a command: the `--db` and `--json` it was given."""

    def __init__(self, db: str | None, as_json: bool) -> None:
        self.db = db
        self.as_json = as_json

    @cached_property
    def location(self) -> Location:
        return locate(self.db)

    @property
    def path(self) -> Path:
        return self.location.path

    def open(self, *, read_only: bool = True) -> Book:
        """The ledger, which has to exist."""
        return Book(self.path, read_only=read_only, create=False)

    def call(self, operation: str, /, **arguments: Any) -> Any:
        return run_once(self.path, OPERATIONS[operation], arguments)

    def show(self, result: Any, text: str | None = None) -> int:
        """Print a result and return its exit status. `text` is used in place of its view."""
        if text is not None:
            terminal.say(terminal.as_json(result) if self.as_json else text)
            return 0
        from .. import views  # Here, because the hook shows no result and must start quickly.

        terminal.say(terminal.as_json(result) if self.as_json else views.render(result))
        if not self.as_json and (warning := getattr(result, "warning", None)):
            terminal.note(warning)
        return views.exit_status(result)


def shared_options() -> list[click.Parameter]:
    return [
        click.Option(["--db"], metavar="PATH", help="The ledger. `tallybook doctor` shows which."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, for programs."),
    ]


def command(
    operation: str | None = None, *, without: Collection[str] = ()
) -> Callable[[Callable[..., int | None]], click.Command]:
    """Make a command of a function that takes an `Invocation` and may return an exit status.

    With `operation`, the command has that operation's flags, except those in `without`, and the
    function gets the ones that were given as `arguments`.
    """

    def build(function: Callable[..., int | None]) -> click.Command:
        declared = None if operation is None else OPERATIONS[operation]
        flags = None if declared is None else Flags(declared, without)

        def callback(db: str | None, as_json: bool, **given: Any) -> int | None:
            before = click.get_current_context().find_root().params
            invocation = Invocation(
                before.get("db") if db is None else db, as_json or before.get("as_json", False)
            )
            if flags is not None:
                given["arguments"] = flags.take_arguments(given)
            return function(invocation, **given)

        own = reversed(getattr(function, "__click_params__", []))
        return click.Command(
            operation,
            callback=callback,
            params=[*(flags.declare() if flags else ()), *own, *shared_options()],
            help=inspect.getdoc(function) or (declared.description if declared else None),
        )

    return build


def generated(operation: str) -> click.Command:
    def run(invocation: Invocation, arguments: dict[str, Any]) -> int:
        return invocation.show(invocation.call(operation, **arguments))

    return command(operation)(run)
