"""The ledgers that are measured, built once through the public API."""

from collections.abc import Callable
from pathlib import Path

import tallybook
from tallybook.types import NewFact

from .settings import Settings
from .tables import note
from .workload import PER_EPISODE, Statement, statements

BATCH = 1000
# A reader with a few facts of their own, which hide the project's facts of the same keys.
USER = "ana"
# What the measurements write goes here, so that a kept ledger gives the same answers again.
SCRATCH_PROJECT = "scratch"


def conversations(settings: Settings, events: int) -> Path:
    """Turns and the facts that cite them, half and half, in one scope."""
    return _built(settings.folder / f"conversations-{events}.db", events // 2, _record_episode)


def memories(settings: Settings, records: int) -> Path:
    return _built(settings.folder / f"memories-{records}.db", records, _remember)


def _record_episode(book: tallybook.Book, episode: list[Statement], user: str | None) -> None:
    """Its turns, and then their facts in one bulk write."""
    facts: list[NewFact] = []
    for said in episode:
        turn = book.record_turn(episode=said.episode, author=said.author, text=said.text, user=user)
        facts.append({"key": said.key, "value": said.value, "evidence": [turn.id]})
    book.record_facts(facts=facts, episode=episode[0].episode, user=user)


def _remember(book: tallybook.Book, episode: list[Statement], user: str | None) -> None:
    for said in episode:
        book.remember(text=said.text, user=user)


def _built(
    path: Path, count: int, record: Callable[[tallybook.Book, list[Statement], str | None], None]
) -> Path:
    def fill(book: tallybook.Book) -> None:
        for start in range(0, count, BATCH):
            with book.batch():
                for first in range(start, min(start + BATCH, count), PER_EPISODE):
                    record(book, [*statements(first, min(first + PER_EPISODE, count))], None)
        with book.batch():
            record(book, [one._replace(episode="personal") for one in statements(0, 10)], USER)

    return filled(path, fill)


def filled(path: Path, fill: Callable[[tallybook.Book], None]) -> Path:
    """Builds the ledger, unless an earlier run finished it."""
    finished = path.with_suffix(".finished")
    if finished.exists():
        # Opening to write remakes the projections of a ledger that another version built.
        with tallybook.open(path) as book, book.batch():
            return path
    note(f"Building {path.name}")
    for leftover in path.parent.glob(f"{path.name}*"):
        leftover.unlink()
    with tallybook.open(path) as book:
        fill(book)
    finished.touch()
    return path
