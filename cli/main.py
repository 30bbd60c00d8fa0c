"""The `tallybook` program: finding the command, and turning failures into exit statuses."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from ..ledger.base import caller, progress
from ..ledger.base.errors import Error, IntegrityError
from ..ledger.base.version import VERSION
from ..operations import OPERATIONS
from .commands import MODULES
from .core import overview
from .core.command import generated, shared_options
from .output import terminal

_RENAMED = {"import_file": "import"}
_INTERRUPTED = 130
_BROKEN_PIPE = 141

_HELP = """Memory for AI agents that can prove what it kept, where it came from and what it erased.

The ledger is --db, else TALLYBOOK_DB, else the nearest .tallybook/ledger.db upward, else one in
your data folder. `tallybook COMMAND --help` describes a command and its flags.
"""


def command_name(name: str) -> str:
    """The command for an operation, or for a function in `commands/`."""
    name = name.replace("-", "_").rstrip("_")
    return _RENAMED.get(name, name).replace("_", "-")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(map(command_name, {*OPERATIONS, *MODULES}))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        name = command_name(cmd_name)
        if function := next((one for one in MODULES if command_name(one) == name), None):
            module = import_module(f".commands.{MODULES[function]}", __package__)
            found: click.Command = getattr(module, function)
        elif operation := next((one for one in OPERATIONS if command_name(one) == name), None):
            found = generated(operation)
        else:
            from difflib import get_close_matches

            close = get_close_matches(name, self.list_commands(ctx), 1)
            advice = f" Did you mean `{close[0]}`?" if close else ""
            raise click.UsageError(f"There is no command {cmd_name[:60]!r}.{advice}", ctx)
        found.name = name
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        overview.write(formatter)


def program() -> Commands:
    group = Commands(
        "tallybook",
        help=_HELP,
        params=shared_options(),
        context_settings={
            "help_option_names": ["-h", "--help"],
            "max_content_width": 100,
            "token_normalize_func": lambda token: token.replace("_", "-"),
        },
    )
    return click.version_option(VERSION, message="tallybook %(version)s")(group)


def main(argv: Sequence[str] | None = None) -> NoReturn:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if argv is None:
        _collect_garbage_less()
    terminal.use_utf8()
    logging.getLogger("tallybook").addHandler(terminal.Warnings(logging.WARNING))
    logging.getLogger("tallybook").propagate = False
    try:
        status = _run(words)
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        status = _BROKEN_PIPE
    except (KeyboardInterrupt, click.Abort):
        terminal.note("Interrupted.")
        status = _INTERRUPTED
    except Exception as cause:
        if os.environ.get("TALLYBOOK_DEBUG"):
            raise
        _report(cause, as_json="--json" in words)
        status = 1 if isinstance(cause, IntegrityError) else 2
    sys.exit(status)


def _collect_garbage_less() -> None:
    """Keep the garbage collector from scanning imported modules, which slows start and exit."""
    gc.freeze()
    atexit.register(gc.freeze)


def _run(words: list[str]) -> int:
    group, unread = program(), list(words)
    try:
        with (
            caller.acting_as(caller.Caller("cli")),
            progress.listening(terminal.PROGRESS),
            group.make_context("tallybook", unread) as ctx,
        ):
            return int(group.invoke(ctx) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    finally:
        terminal.PROGRESS.clear()


def _drop_output() -> None:
    """Discard stdout, or Python's flush at exit would fail again and print an error."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _report(cause: Exception, *, as_json: bool) -> None:
    kind, message = "Error", str(cause)
    if isinstance(cause, Error):
        kind = type(cause).__name__
    elif isinstance(cause, click.ClickException):
        kind, message = "InvalidInput", " ".join(cause.format_message().split())
        if context := getattr(cause, "ctx", None):
            message += f" See `{context.command_path} --help`."
    elif isinstance(cause, OSError):
        message = f"{cause.strerror}: {cause.filename}." if cause.filename else f"{cause}."
    else:
        message = f"Unexpected {cause!r}. Set TALLYBOOK_DEBUG=1 for a traceback to report."
    try:
        sys.stdout.flush()
    except OSError:
        _drop_output()
    if as_json:
        terminal.note(terminal.as_json({"error": {"type": kind, "message": message}}))
    else:
        terminal.note(f"Error: {terminal.one_line(message)}")
