"""A whole `tallybook current` or hook process, beside one that only imports its core libraries."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from . import ledgers
from .settings import Settings
from .tables import Comparison
from .timing import medians, require
from .workload import statement

TALLYBOOK = str(Path(sys.executable).with_name("tallybook"))
_IMPORTS = "import apsw, msgspec, blake3"


def measure(settings: Settings) -> Iterator[Comparison]:
    ledger, said = ledgers.conversations(settings, settings.sizes[0]), statement(50)

    def current(_: int) -> None:
        shown = subprocess.check_output([TALLYBOOK, "current", said.key, "--db", ledger], text=True)
        require(said.value in shown, "`tallybook current` to show the value")

    # The hook records what it gave, so it gets a copy.
    copy = shutil.copyfile(ledger, settings.scratch / "hook.db")

    def hook(number: int) -> None:
        event = json.dumps({"hook_event_name": "SessionStart", "session_id": f"s{number}"})
        reply = subprocess.check_output([TALLYBOOK, "hook", "--db", copy], input=event, text=True)
        require("additionalContext" in reply, "the hook to give context")

    def bare(_: int) -> None:
        subprocess.check_output([sys.executable, "-c", _IMPORTS])

    works = {"`tallybook current KEY`": current, "The hook at a session's start": hook}
    seconds = medians(works | {"bare": bare}, settings.samples(30), settings.cpu_time)
    for work in works:
        yield Comparison(
            work=f"{work}, whole process",
            ours=seconds[work],
            peer=f'`python -c "{_IMPORTS}"`',
            theirs=seconds["bare"],
            time=3,
        )
