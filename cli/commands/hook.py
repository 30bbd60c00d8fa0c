"""`tallybook hook`."""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import Any

import click
import msgspec

from ...ledger.base.errors import Error, InvalidInput
from ...ledger.base.limits import MAX_BODY_BYTES, MAX_REQUEST_BYTES
from ...ledger.kinds.base import DEFAULT_PROJECT
from ..core.command import Invocation, command

_DEADLINE_SECONDS = 4.0
_UNFINISHED = "Tallybook's hook did not finish:"


@command()
@click.option("--project", default=DEFAULT_PROJECT, help="The project to read and write.")
@click.option("--user", help="The user whose scope this is.")
@click.option("--budget", default=1000, metavar="N", help="The most tokens of context each time.")
@click.option("--home", metavar="FOLDER", help="In place of TALLYBOOK_HOME.")
def hook(
    invocation: Invocation, project: str, user: str | None, budget: int, home: str | None
) -> None:
    """Serve one agent hook from stdin: give context, and record turns with secrets masked.

    For Claude Code, Codex, Cursor, Gemini CLI and VS Code. It never blocks or fails a prompt: it
    ends within seconds with status 0, and shows any trouble as a message. `tallybook connect` sets
    it up.
    """
    if home:
        os.environ["TALLYBOOK_HOME"] = home
    reply: dict[str, Any] = {}

    def serve() -> None:
        try:
            _serve(invocation, reply, project, user, budget)
        except Exception as cause:
            reason = str(cause) if isinstance(cause, Error) else type(cause).__name__
            reply["systemMessage"] = f"{_UNFINISHED} {reason}"

    worker = threading.Thread(target=serve, daemon=True)
    worker.start()
    worker.join(_DEADLINE_SECONDS)
    if worker.is_alive():
        reply["systemMessage"] = "Tallybook's ledger was busy, so this turn may not be recorded."
    with suppress(OSError):
        # Cursor shows no message, but keeps this in its log of hooks.
        if "systemMessage" in reply and "CURSOR_VERSION" in os.environ:
            print(reply["systemMessage"], file=sys.stderr, flush=True)
        if reply:
            print(json.dumps(dict(reply)), flush=True)
    if worker.is_alive():
        # A write is committed whole or not at all, so it is safe not to wait for it.
        os._exit(0)


def _parse_without_failing(context: click.Context, arguments: list[str]) -> list[str]:
    """Clients take the exit status of a usage error, 2, as an order to block the prompt."""
    try:
        return click.Command.parse_args(hook, context, arguments)
    except click.UsageError as cause:
        advice = f"{cause.format_message()} See `tallybook hook --help`."
        print(json.dumps({"systemMessage": f"{_UNFINISHED} {advice}"}))
        context.exit(0)


vars(hook)["parse_args"] = _parse_without_failing


def _serve(
    invocation: Invocation, reply: dict[str, Any], project: str, user: str | None, budget: int
) -> None:
    from ...server.hooks.hook import Hook

    event = _read_event()
    if invocation.db is None and not os.environ.get("TALLYBOOK_DB"):
        with suppress(OSError, LookupError, TypeError, ValueError):
            os.chdir(event.get("cwd") or event["workspace_roots"][0])
    Hook(invocation.path, project, user, budget).serve(event, reply.update)


def _read_event() -> dict[str, Any]:
    text = sys.stdin.buffer.read(MAX_REQUEST_BYTES + 1)
    if len(text) > MAX_REQUEST_BYTES:
        raise InvalidInput("Its input is over 16 MiB.")
    try:
        event = _parsed(text)
    except RecursionError:
        raise InvalidInput("Its input is JSON that is nested too deeply.") from None
    except ValueError:
        raise InvalidInput("Its input is not a hook event of up to 16 MiB of JSON.") from None
    # VS Code documents these two in camel case.
    event.setdefault("hook_event_name", event.get("hookEventName"))
    event.setdefault("session_id", event.get("sessionId"))
    if not isinstance(event["hook_event_name"], str):
        raise InvalidInput("Its input is not a hook event: it has no `hook_event_name`.")
    return event


def _parsed(text: bytes) -> dict[str, Any]:
    """Without any vast list or object, such as a tool's output: no hook reads one."""
    if len(text) > MAX_BODY_BYTES:
        try:
            fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
            return {
                name: json.loads(bytes(raw))
                for name, raw in fields.items()
                if len(raw) <= MAX_BODY_BYTES or memoryview(raw)[0] == ord('"')
            }
        except msgspec.ValidationError:
            raise ValueError from None
        except msgspec.DecodeError:
            pass  # The standard parser is more lenient.
    if not isinstance(event := json.loads(text), dict):
        raise ValueError
    return event
