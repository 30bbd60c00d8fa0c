"""The hooks' part in extraction: starting it, and telling the agent what was missed."""

import os
import sys

from ...book import Book
from ...ledger.kinds.base import Scope
from ...memory.extraction import choice
from ...projections.state.subset import Subset
from .call import Call

# Enough to pick up what an earlier hook had no time for. `tallybook extract` reads further back.
_LATEST_EVENTS = 100


def extract(book: Book, call: Call) -> None:
    """The rules take milliseconds, and run here. A model gets a process that outlives the hook."""
    store = book._store
    if choice.model_for(store) is None:
        from ...memory.extraction.run import Run

        with store.read() as snapshot:
            within = Subset(call.project, call.user).selection(snapshot.db)
        Run(store, None, within, after=snapshot.size - _LATEST_EVENTS).go()
        return
    import subprocess

    # -P and the home as its folder: a project's own files must never be imported.
    program = [sys.executable, "-P", "-m", "tallybook.memory.extraction.background"]
    subprocess.Popen(
        [*program, str(store.path)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=store.home,
        env=os.environ | {"TALLYBOOK_HOME": str(store.home)},
        start_new_session=True,
    )


def hint(book: Book, call: Call) -> str:
    from ...memory.extraction import hints

    store = book._store
    with store.read() as snapshot:
        return hints.note(
            snapshot,
            Scope(call.project, call.user),
            call.episode if call.moment == "prompt" else None,
            has_model=choice.file_for(store.home, store.path).exists(),
        )
