"""A whole `tallybook current` process, beside one that only imports its core libraries."""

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

    def bare(_: int) -> None:
        subprocess.check_output([sys.executable, "-c", _IMPORTS])

    seconds = medians({"ours": current, "bare": bare}, settings.samples(30), settings.cpu_time)
    yield Comparison(
        work="`tallybook current KEY`, whole process",
        ours=seconds["ours"],
        peer=f'`python -c "{_IMPORTS}"`',
        theirs=seconds["bare"],
        time=3,
    )
