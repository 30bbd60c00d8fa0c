"""The replay check of a large ledger in a second process, while this one runs the others.

Only its pass is ever used. After any other end, the audit replays the events itself.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

# Starting a process takes about as long as replaying a quarter as many.
MIN_EVENTS = 20_000

_PASSED = b"pass\n"
_PROGRAM = f"""import json, sys
sys.path[:], *arguments = json.loads(sys.stdin.readline())
import {__name__} as process
process.main(*arguments)"""


def is_worthwhile(events: int) -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Where Python is frozen or embedded, `sys.executable` is some other program.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    return events >= MIN_EVENTS and (cores or 1) > 1 and is_python and not hasattr(sys, "frozen")


class ReplayProcess:
    def __init__(self, path: Path, home: Path) -> None:
        self._process = subprocess.Popen(
            # -P: a reviewer's working folder may hold anybody's files.
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._request = _line([str(one) for one in sys.path], str(path), str(home))
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)

    def begins_at(self, checkpoint: str) -> bool:
        """Wait for it to open its snapshot. True if it is this code, reading under this head."""
        with suppress(OSError):
            self._input.write(self._request)
            self._input.flush()
        return self._output.readline() == _line(__file__, checkpoint)

    def passes(self) -> bool:
        return self._output.readline() == _PASSED

    def close(self) -> None:
        self._process.kill()
        # Leaving the block closes the pipes and waits. Unread input makes the closing fail.
        with suppress(OSError), self._process:
            pass


def _line(*values: object) -> bytes:
    return f"{json.dumps(values)}\n".encode()


def main(path: str, home: str) -> None:
    from . import engine
    from .examination import Options

    threading.Thread(target=_end_with_parent, daemon=True).start()
    with engine.examining(Path(path), Path(home), Options(only=("replay",))) as exam:
        _say(_line(__file__, exam.head().checkpoint.note))
        (replay,) = engine.report_on(exam).checks
        _say(_PASSED if replay.status == "pass" else b"\n")


def _say(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def _end_with_parent() -> None:
    """An orphan's open snapshot would hold up erasures."""
    os.read(0, 1)
    os._exit(1)
