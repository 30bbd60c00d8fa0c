"""The commands that a client runs, and recognising them again."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...ledger.home import home_folder

IS_WINDOWS = sys.platform == "win32"
# -P keeps a `tallybook` or `mcp` folder in the client's project from shadowing the packages.
MODULE = ["-P", "-m", "tallybook"]
# PowerShell also ends a string at a typographic quote.
_QUOTES = "'\u2018\u2019\u201a\u201b"
_PLAIN = r"[\w/][\w./:-]*|--?[A-Za-z]+"


def interpreter() -> str:
    return os.path.abspath(sys.executable)


@dataclass(frozen=True)
class Target:
    """Clients start commands in any folder, with little of the shell's environment."""

    ledger: Path
    project: str
    user: str | None = None

    def _flags(self) -> list[str]:
        user = [] if self.user is None else ["--user", self.user]
        return ["--db", str(self.ledger), "--project", self.project, *user]

    def server(self, *, memory: bool) -> dict[str, Any]:
        rights = ["--allow-write", "--record-shown", "--tools", "compact"] if memory else []
        return {
            "command": interpreter(),
            "args": [*MODULE, "mcp", *self._flags(), *rights],
            "env": {"TALLYBOOK_HOME": str(home_folder())},
        }

    def hook(self) -> list[str]:
        """The home is a flag, since each shell sets a variable in its own way."""
        return [interpreter(), *MODULE, "hook", "--home", str(home_folder()), *self._flags()]


def as_line(words: list[str]) -> str:
    """For a client that takes no list of arguments. On Windows, those run it in PowerShell."""
    if not IS_WINDOWS:
        return shlex.join(words)
    # With forward slashes and no quotes, cmd and Git Bash read it the same way.
    words = [word.replace("\\", "/") if re.match(r"\w:\\", word) else word for word in words]
    quoted = [
        word
        if re.fullmatch(_PLAIN, word)
        else "'{}'".format(re.sub(f"[{_QUOTES}]", r"\g<0>\g<0>", word))
        for word in words
    ]
    return "& " * (quoted[0] != words[0]) + " ".join(quoted)


def words_of(entry: Any) -> list[str]:
    """The command of a server's entry or a hook's, or nothing if it is not understood."""
    if not (isinstance(entry, dict) and isinstance(line := entry.get("command"), str)):
        return []
    if isinstance(entry.get("args"), list):
        return [line, *map(str, entry["args"])]
    if IS_WINDOWS:
        found = re.findall(r"'((?:[^']|'')*)'|(\S+)", line.removeprefix("& "))
        return [bare or re.sub(rf"([{_QUOTES}])\1", r"\1", inner) for inner, bare in found]
    try:
        return shlex.split(line)
    except ValueError:
        return []


def is_hook(entry: Any) -> bool:
    """Also one that an earlier version printed, or that a user typed; not a longer script."""
    words = [word for word in words_of(entry) if not word.startswith("TALLYBOOK_")]
    if not words or {"&&", "||", "|", ";"} & {*words}:
        return False
    is_program = re.split(r"[/\\]", words[0])[-1] in ("tallybook", "tallybook.exe")
    return words[1:5] == [*MODULE, "hook"] or (is_program and words[1:2] == ["hook"])
