"""Work that should cost the same in a ledger of any size."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import tallybook

from . import ledgers
from .settings import Settings
from .tables import Table, by_size, duration, figure, growth, met
from .timing import medians, require
from .workload import spread, statement

_MOST_GROWTH = 2


class _Subject:
    """An open ledger. Every sample asks about a record that has not been read yet."""

    def __init__(self, settings: Settings, size: int, samples: int) -> None:
        self._path = ledgers.conversations(settings, size)
        self._keys = [statement(spread(n, size // 2)).key for n in range(4 * (samples + 1))]
        with tallybook.open(self._path, read_only=True) as book:
            keys = self._keys[2 * (samples + 1) :]
            self._ids = [book.current(key=key).items[0].id for key in keys]
        self._book = tallybook.open(self._path)

    def forget_proofs(self) -> None:
        """Otherwise the smallest ledger is soon proved whole, and has no more to do."""
        self._book.close()
        self._book = tallybook.open(self._path)

    def close(self) -> None:
        self._book.close()

    def open(self, n: int) -> None:
        with tallybook.open(self._path) as book:
            book.checkpoint()

    def write(self, n: int) -> None:
        self._book.record_fact(key=self._keys[n], value=n, project=ledgers.SCRATCH_PROJECT)

    def current(self, n: int) -> None:
        require(self._book.current(key=self._keys[2 * n]).total == 1, "one current value")

    def history(self, n: int) -> None:
        require(self._book.history(key=self._keys[2 * n + 1]).items, "a history")

    def explain(self, n: int) -> None:
        self._book.explain(id=self._ids[2 * n])

    def prove(self, n: int) -> None:
        self._book.prove(id=self._ids[2 * n + 1])


_WORK: dict[str, Callable[[_Subject, int], None]] = {
    "Opening, with the head checked": _Subject.open,
    "One durable `record_fact`": _Subject.write,
    "`current` by key": _Subject.current,
    "`history`": _Subject.history,
    "`explain`": _Subject.explain,
    "`prove`": _Subject.prove,
}


def measure(settings: Settings) -> Table:
    table, samples = by_size("Lookups, by events", settings.sizes), settings.samples(200)
    with ExitStack() as stack:
        subjects = {
            size: stack.enter_context(closing(_Subject(settings, size, samples)))
            for size in settings.sizes
        }
        for name, work in _WORK.items():
            for subject in subjects.values():
                subject.forget_proofs()
            rivals = {size: partial(work, subject) for size, subject in subjects.items()}
            seconds = list(medians(rivals, samples, settings.cpu_time).values())
            grown = growth(seconds)
            judged = f"{figure(grown)}x", f"{_MOST_GROWTH}x or less", met(grown <= _MOST_GROWTH)
            table.add(name, *map(duration, seconds), *judged)
    return table
