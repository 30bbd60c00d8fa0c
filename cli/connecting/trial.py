"""Trying each client's connection as the client would make it. Nothing is written."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ...ledger.base.errors import Error
from ...ledger.base.version import VERSION
from ...memory.extraction.models import INSIDE_VARIABLE
from . import commands
from .changes import Change
from .clients import CLIENTS, Client, Files
from .plan import SERVER_NAME, hook_places
from .settings import Settings, settings_of

_SECONDS = 30
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "tallybook-doctor", "version": VERSION},
}
_REQUESTS = (
    {"id": 1, "method": "initialize", "params": _HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)


class Connection(msgspec.Struct, kw_only=True):
    client: str
    file: str
    ledger: str | None = None
    tools: int = 0
    hooks: int = 0
    problem: str | None = None


class _Failed(Error):
    pass


def try_all() -> Iterator[Connection]:
    """For the nearest folder at or above this one that is connected, and for the user."""
    here = Path.cwd()
    for client in CLIENTS.values():
        own = client.files(None)
        nearby = (client.files(one) for one in (here, *here.parents) if client.in_folder)
        nearest = (_try(client, files) for files in nearby if files.server != own.server)
        yield from filter(None, (next(filter(None, nearest), None), _try(client, own)))


def _try(client: Client, files: Files) -> Connection | None:
    found = Connection(client=client.name, file=str(files.server))
    try:
        if SERVER_NAME.encode() not in files.server.read_bytes().replace(b"\0", b""):
            return None
    except OSError:
        return None
    try:
        if (entry := _read(files.server).get(client.section, SERVER_NAME)) is None:
            return None
        words = commands.words_of(entry)
        found.ledger = words[words.index("--db") + 1] if "--db" in words[:-1] else None
        found.tools = _count_tools(entry)
        if files.hooks:
            settings = _read(files.hooks)
            handlers = [settings.get(*place) for place in hook_places(settings)]
            for handler in {str(one): one for one in handlers}.values():
                _run_hook(handler)
            found.hooks = len(handlers)
    except Error as cause:
        found.problem = str(cause)
    return found


def _read(path: Path) -> Settings:
    return settings_of(path, Change(path).text or "")


def _own_words(entry: Any, command: str) -> list[str]:
    """A cloned project's settings can name any program, so only this installation is started."""
    words = commands.words_of(entry)
    if words and os.path.isabs(words[0]) and not os.path.exists(words[0]):
        raise _Failed(f"Its program {words[0]} is gone.")
    is_own = words[1:5] == [*commands.MODULE, command]
    if not (is_own and Path(words[0]) == Path(commands.interpreter())):
        raise _Failed(f"Its `{command}` command is not this installation's, so it was not tried.")
    return words


def _run(words: list[str], sent: str, variables: dict[str, str]) -> str:
    try:
        done = subprocess.run(
            words,
            input=sent,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as cause:
        raise _Failed(f"It did not run: {cause}") from None
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise _Failed(f"It ended with status {done.returncode}: {last_line[:300]}")
    return done.stdout


def _count_tools(entry: Any) -> int:
    words, given = _own_words(entry, "mcp"), entry.get("env")
    variables = {
        name: str(given[name])
        for name in ("TALLYBOOK_HOME", "TALLYBOOK_DB", "TALLYBOOK_TOKEN")
        if isinstance(given, dict) and name in given
    }
    sent = "".join(json.dumps({"jsonrpc": "2.0"} | one) + "\n" for one in _REQUESTS)
    printed = _run(words, sent, variables)
    try:
        return len(json.loads(printed.strip().rpartition("\n")[2])["result"]["tools"])
    except (ValueError, LookupError, TypeError):
        raise _Failed(f"The server listed no tools, and said: {printed[-300:]}") from None


def _run_hook(handler: dict[str, Any]) -> None:
    words = _own_words(handler, "hook")
    if "args" not in handler:
        if commands.as_line(words) != handler["command"]:
            raise _Failed("Its hook's command was edited, so it was not tried.")
        shell = [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command"]
        words = [*(shell if commands.IS_WINDOWS else ["/bin/sh", "-c"]), handler["command"]]
    # With this variable the hook reads its flags and its event, and then does nothing.
    if said := _run(words, '{"hook_event_name": "SessionStart"}', {INSIDE_VARIABLE: "1"}):
        raise _Failed(f"Its hook said: {said.strip()[:300]}")
