"""The second process of `replay_process`: it runs the replay check and says if it passed."""

import gc
import os
import sys
import threading
from pathlib import Path

from .checks.replay import Replay
from .evidence.dismissals import Dismissals
from .evidence.examination import Options, examining
from .evidence.replay_process import PASSED, greeting


def main(path: str, home: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # The replay makes no reference cycles, so looking for them would only cost time.
    gc.disable()
    # The parent hashes the same snapshot, and uses this pass only if it finds no fault.
    options = Options(only=("replay",), hashes=False)
    with examining(Path(path), Path(home), options) as exam:
        _say(greeting(exam.head().checkpoint.note))
        # Not through the engine, which would load every other check too.
        replay, dismissals = Replay(exam), Dismissals(exam)
        for batch in exam.batches():
            dismissals.see(batch)
            replay.see(batch)
        replay.finish()
        has_passed = not exam.faults and replay.result(dismissals.reviewed).status == "pass"
        _say(PASSED if has_passed else b"\n")


def _say(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def _end_with_parent() -> None:
    """An orphan's open snapshot would hold up erasures."""
    os.read(0, 1)
    os._exit(1)
