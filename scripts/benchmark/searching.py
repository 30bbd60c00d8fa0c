"""`recall` and `context` with no model, with every record of the ledger in scope."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import tallybook
from tallybook import Book

from . import ledgers
from .settings import Settings
from .tables import Table, by_size, duration, figure, growth, met
from .timing import medians, require
from .workload import KEYS_PER_EPISODE, PER_EPISODE, VOCABULARY, Statement, spread, statement

# The most milliseconds, by the size of the ledger.
_Target = dict[int, int]
_RECALL: _Target = {100_000: 25}
_QUESTION: _Target = {100_000: 16, 1_000_000: 74}
_CONTEXT: _Target = {100_000: 50}


def _common_words(n: int) -> str:
    """Three of the ten commonest words. Each is in 10% to 70% of the turns."""
    return " ".join(VOCABULARY[(n + step) % 10] for step in (0, 3, 7))


def _question(said: Statement, n: int) -> str:
    return f"What did {said.author} say about {said.key} and the {VOCABULARY[n % 10]}?"


def _recall_rare(book: Book, said: Statement, n: int) -> None:
    require(said.value in book.recall(query=said.value).items[0].text, "recall to find the word")


def _recall_question(book: Book, said: Statement, n: int) -> None:
    hits = book.recall(query=_question(said, n)).items
    require(any(said.value in hit.text for hit in hits), "recall to find the answer")


def _recall_common(book: Book, said: Statement, n: int) -> None:
    require(book.recall(query=_common_words(n)).items, "recall to find common words")


def _recall_after_write(book: Book, said: Statement, n: int) -> None:
    book.record_turn(project=ledgers.SCRATCH_PROJECT, episode="now", text=_question(said, n))
    _recall_question(book, said, n)


_WORK: list[tuple[str, Callable[[Book, Statement, int], object], _Target]] = [
    ("`recall`, a rare word", _recall_rare, _RECALL),
    ("`recall`, a question", _recall_question, _QUESTION),
    ("`recall`, three common words", _recall_common, _RECALL),
    ("One write, then `recall` of a question", _recall_after_write, _RECALL),
    ("`context`", lambda book, said, n: book.context(episode=said.episode), _CONTEXT),
    (
        "`context`, two scopes in view",
        lambda book, said, n: book.context(user=ledgers.USER),
        _CONTEXT,
    ),
    (
        "`context`, a question",
        lambda book, said, n: book.context(query=_question(said, n)),
        _CONTEXT,
    ),
    (
        "`context`, three common words",
        lambda book, said, n: book.context(query=_common_words(n)),
        _CONTEXT,
    ),
]


def measure(settings: Settings) -> Table:
    table, samples = by_size("Search, by records in scope", settings.sizes), settings.samples(20)
    with ExitStack() as stack:
        paths = {size: ledgers.conversations(settings, size) for size in settings.sizes}
        books = {size: stack.enter_context(tallybook.open(path)) for size, path in paths.items()}
        for row, (name, work, target) in enumerate(_WORK):
            first = row * (samples + 1)
            rivals = {size: partial(_ask, work, book, size, first) for size, book in books.items()}
            seconds = medians(rivals, samples, settings.cpu_time)
            judged = [seconds[size] * 1000 < ms for size, ms in target.items() if size in seconds]
            table.add(
                name,
                *map(duration, seconds.values()),
                f"{figure(growth(list(seconds.values())))}x",
                "under " + ", ".join(f"{ms} ms at {size:,}" for size, ms in target.items()),
                met(all(judged)) if judged else "",
            )
    return table


def _ask(
    work: Callable[[Book, Statement, int], object], book: Book, size: int, first: int, n: int
) -> None:
    number = spread(first + n, size // 2)
    if number % PER_EPISODE < PER_EPISODE - KEYS_PER_EPISODE:
        # That value was superseded, so ask about the one that replaced it.
        number = min(number + KEYS_PER_EPISODE, size // 2 - 1)
    work(book, statement(number), n)
