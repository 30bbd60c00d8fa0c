"""The replay check of a large ledger in a second process, while this one runs the others.

Only its pass is ever used. After any other end, the audit replays the events itself.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from ...ledger.sqlite import file

# Below this, a second process is not worth its start, which costs as much as 5,000 events.
MIN_EVENTS = 20_000

PASSED = b"pass\n"
_PROGRAM = """import json, sys
sys.path[:], *arguments = json.loads(sys.stdin.readline())
from tallybook.audit import replay_worker
replay_worker.main(*arguments)"""


def is_worthwhile(events: int) -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Where Python is frozen or embedded, `sys.executable` is some other program.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    return events >= MIN_EVENTS and (cores or 1) > 1 and is_python and not hasattr(sys, "frozen")


class ReplayProcess:
    def __init__(self, path: Path, home: Path) -> None:
        # The audit's own connection is inside its snapshot, from where no commit can be seen.
        self._watcher = file.connect_read_only(path)
        self._commits = self._watcher.pragma("data_version")
        self._waiter = ThreadPoolExecutor(1)
        self._has_our_snapshot: Future[bool] | None = None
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

    def start(self, checkpoint: str) -> None:
        """It returns at once, so that the audit need not wait for another Python to load."""
        self._has_our_snapshot = self._waiter.submit(self._compare_snapshots, checkpoint)

    def _compare_snapshots(self, checkpoint: str) -> bool:
        """Two snapshots are the same if nothing was committed from before both until after both."""
        with suppress(*file.DAMAGE):
            if self.begins_at(checkpoint) and self._watcher.pragma("data_version") == self._commits:
                return True
        self._process.kill()
        return False

    def begins_at(self, checkpoint: str) -> bool:
        """Wait for it to open its snapshot. True if it is this code, reading under this head."""
        with suppress(OSError):
            self._input.write(self._request)
            self._input.flush()
        return self._output.readline() == greeting(checkpoint)

    def passes(self) -> bool:
        is_same = self._has_our_snapshot is not None and self._has_our_snapshot.result()
        return is_same and self._output.readline() == PASSED

    def close(self) -> None:
        self._process.kill()
        self._waiter.shutdown()
        self._watcher.close()
        # Leaving the block closes the pipes and waits. Unread input makes the closing fail.
        with suppress(OSError), self._process:
            pass


def _line(*values: object) -> bytes:
    return f"{json.dumps(values)}\n".encode()


def greeting(checkpoint: str) -> bytes:
    """The worker's first line: which copy of Tallybook it runs, and under which head it reads."""
    return _line(__file__, checkpoint)
