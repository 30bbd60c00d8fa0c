"""The second process of `replay_process`: it runs the replay check and says if it passed."""

import os
import sys
import threading
from pathlib import Path

from . import engine
from .evidence.examination import Options
from .evidence.replay_process import PASSED, greeting


def main(path: str, home: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # The parent hashes the same snapshot, and uses this pass only if it finds no fault.
    options = Options(only=("replay",), hashes=False)
    with engine.examining(Path(path), Path(home), options) as exam:
        _say(greeting(exam.head().checkpoint.note))
        (replay,) = engine.report_on(exam).checks
        _say(PASSED if replay.status == "pass" else b"\n")


def _say(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def _end_with_parent() -> None:
    """An orphan's open snapshot would hold up erasures."""
    os.read(0, 1)
    os._exit(1)
