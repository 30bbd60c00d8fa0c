"""Which ledger a command means."""

import os
from pathlib import Path
from typing import NamedTuple

from ...ledger.base.errors import InvalidInput
from ...ledger.sqlite.file import resolve

FOLDER_LEDGER = Path(".tallybook", "ledger.db")


class Location(NamedTuple):
    path: Path
    chosen_by: str


def locate(db: str | None) -> Location:
    if db is not None:
        if not db:
            raise InvalidInput("--db is empty. Name the ledger's file, or leave the flag out.")
        return Location(resolve(db), "--db")
    if configured := os.environ.get("TALLYBOOK_DB"):
        return Location(resolve(configured), "TALLYBOOK_DB")
    here = Path.cwd()
    for folder in (here, *here.parents):
        if os.path.exists(folder / FOLDER_LEDGER):
            return Location(resolve(folder / FOLDER_LEDGER), "the nearest .tallybook folder")
    import platformdirs

    data = platformdirs.user_data_dir("tallybook", appauthor=False)
    return Location(resolve(Path(data, FOLDER_LEDGER.name)), "default")
