"""Extraction that follows the commits of an open book or a server, on a thread of its own."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from ...ledger.base.errors import Error
from ...ledger.home import home_folder
from ...ledger.snapshot import Head
from ...projections.tables.catalog import open_store

if TYPE_CHECKING:
    from .contract import Model

log = logging.getLogger("tallybook")

# Long enough for a turn and its reply to share a request.
_DELAY_SECONDS = 0.2
_LONGEST_DELAY_SECONDS = 300.0


class Background:
    """With no `model`, it follows the home's saved choice, and does nothing until there is one."""

    def __init__(self, path: Path, model: "Model | None" = None) -> None:
        self._path, self._model, self._home = path, model, home_folder()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._is_running = self._is_wanted = False
        # The head at which nothing was left, so that only later turns need looking at.
        self._clear_at: Head | None = None

    def nudge(self, *committed: object) -> None:
        with self._lock:
            self._is_wanted = True
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._follow, name="extraction", daemon=True).start()

    def stop(self) -> None:
        """It does not wait for the model. The next run reads what was left."""
        self._stopped.set()

    def _follow(self) -> None:
        delay = _DELAY_SECONDS
        while not self._stopped.wait(delay):
            with self._lock:
                self._is_running, self._is_wanted = self._is_wanted, False
                if not self._is_running:
                    return
            try:
                trouble = self.catch_up()
            except Exception as cause:  # If this thread ended, no later nudge would start another.
                trouble = str(cause) if isinstance(cause, Error) else repr(cause)
            if trouble is None:
                delay = _DELAY_SECONDS
            elif not self._stopped.is_set():
                if delay == _DELAY_SECONDS:
                    log.warning("Extraction will be tried again: %s", trouble)
                delay = min(delay * 4, _LONGEST_DELAY_SECONDS)
                self.nudge()

    def catch_up(self, began: Callable[[], None] = lambda: None) -> str | None:
        """One run. Returns what went wrong, if anything did."""
        from . import choice

        if (model := self._model or choice.saved_model(self._home, self._path)) is None:
            return None
        from .run import Run

        with closing(open_store(self._path, create=False, home_folder=self._home)) as store:
            with store.read() as snapshot:
                head, clear = snapshot.head, self._clear_at
                is_known = clear is not None and snapshot.has_only_grown_since(clear)
            run = Run(
                store,
                model,
                after=clear.checkpoint.size if clear and is_known else 0,
                is_background=True,
                is_wanted=lambda: not self._stopped.is_set(),
            )
            run.go(began)
            with store.read() as snapshot:
                if not (run.error or run.backlog.count(snapshot, before=head.checkpoint.size + 1)):
                    self._clear_at = head
            return run.error


def _run_for_a_hook(path: Path) -> None:
    """One process at most waits for the one that is running. It will see the others' turns too."""
    from .turn_taking import holding

    with ExitStack() as place:
        if place.enter_context(holding(home_folder(), path, "waiting", wait=False)):
            Background(path).catch_up(began=place.close)


if __name__ == "__main__":
    _run_for_a_hook(Path(sys.argv[1]))
