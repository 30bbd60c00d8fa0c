"""The standard streams. Stored text reaches a terminal only as text."""

import io
import json
import logging
import re
import sys
import time
from typing import Any

import click
import msgspec

from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_REQUEST_BYTES
from ...text.decoding import encoding_of

# Controls other than tab and newline, line separators, and what reverses the writing direction.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 1.0
_LOG_SECONDS = 5.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 20
_IS_WINDOWS = sys.platform == "win32"


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def printable(text: str) -> str:
    """Spell out control characters, the way JSON does."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def as_json(value: Any) -> str:
    return safe_to_save(msgspec.json.format(msgspec.json.encode(value), indent=2).decode())


def safe_to_save(json_text: str) -> str:
    """The same JSON in ASCII on Windows, where PowerShell's > garbles all else."""
    if not _IS_WINDOWS:
        return json_text
    return re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], json_text)


def say(text: str = "") -> None:
    PROGRESS.clear()
    sys.stdout.write(printable(text) + "\n")


def note(text: str, end: str = "\n") -> None:
    """For the person, on stderr, apart from the result."""
    PROGRESS.clear()
    sys.stdout.flush()
    print(printable(text), end=end, file=sys.stderr, flush=True)


def confirm(question: str) -> bool:
    note(f"{question} [y/N] ", end="")
    answer = sys.stdin.buffer.readline(100) if sys.stdin else b""
    if not (answer and sys.stdin.isatty()):
        note("")
    if not answer:
        raise InvalidInput("No answer came from stdin, so nothing was changed. Pass --yes.")
    return answer.strip().lower() in (b"y", b"yes")


def read_stdin(flag: str) -> str:
    """All of stdin, without its final newline. A command can read it once."""
    seen = click.get_current_context().meta
    if earlier := seen.get("stdin"):
        raise InvalidInput(f"{earlier} and {flag} cannot both read stdin.")
    seen["stdin"] = flag
    data = sys.stdin.buffer.read(MAX_REQUEST_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_REQUEST_BYTES:
        raise InvalidInput(f"{flag} got more than 16 MiB from stdin. Split it.")
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        raise InvalidInput(f"{flag} got text from stdin that is not UTF-8. Convert it.") from None
    if not text:
        raise InvalidInput(f"{flag} got nothing from stdin.")
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"Warning: {one_line(record.getMessage())}")


class Progress:
    """Silent for short work. Then a bar on a terminal, or a line now and then in a log."""

    def __init__(self) -> None:
        self._due: float | None = None
        self._drawn = 0

    def __call__(self, work: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if self._due is None:
            self._due = now + _QUIET_SECONDS
        if now < self._due:
            return
        line = f"{one_line(work)}: {done:,}" + (f" of {total:,}" if total else "")
        if not sys.stderr.isatty():
            self._due = now + _LOG_SECONDS
            note(line)
            return
        if total:
            line = f"[{'#' * (_BAR_WIDTH * min(done, total) // total):{_BAR_WIDTH}}] {line}"
        print("\r" + line.ljust(self._drawn), end="", file=sys.stderr, flush=True)
        self._due, self._drawn = now + _REDRAW_SECONDS, max(len(line), self._drawn)

    def clear(self) -> None:
        if self._drawn:
            print("\r" + " " * self._drawn, end="\r", file=sys.stderr, flush=True)
            self._drawn = 0


PROGRESS = Progress()
