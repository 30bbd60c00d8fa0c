"""The hooks' part in extraction: starting it, and telling the agent what was missed."""

import os
import sys

from ...book import Book
from ...ledger.kinds.base import Scope
from ...memory.extraction import choice
from ...projections.state.subset import Subset
from .call import Call

# A hook has seconds. `tallybook extract` reads what is left of a long imported conversation.
_MOST_TURNS = 200


def extract(book: Book, call: Call) -> None:
    """The rules take milliseconds, and run here. A model gets a process that outlives the hook."""
    store = book._store
    if choice.model_for(store) is None:
        from ...memory.extraction.run import Run

        with store.read() as snapshot:
            within = Subset(call.project, call.user, call.episode).selection(snapshot.db)
        Run(store, None, within, limit=_MOST_TURNS).go()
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
