"""Reaching any sort of book, from blocking code or from an event loop."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ..async_book import AsyncBook, AsyncScopedBook
from ..handles import Handle
from ..ledger.base.errors import InvalidInput

T = TypeVar("T")
AnyBook = Handle | AsyncBook | AsyncScopedBook


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as cause:
        raise ImportError(
            f'This adapter needs its framework: pip install "tallybook[{extra}]" ({cause}).'
        ) from cause


class Access:
    """Runs blocking work with an ordinary book that has the given one's scope."""

    def __init__(self, book: AnyBook) -> None:
        if not isinstance(book, AnyBook):
            raise InvalidInput(
                f"An adapter takes an open book, not a {type(book).__name__}. "
                "Pass what `tallybook.open`, `tallybook.open_async` or `scoped` returns."
            )
        self._book = book

    def call(self, work: Callable[[Handle], T]) -> T:
        if isinstance(self._book, Handle):
            return work(self._book)
        if _is_on_a_loop():
            raise InvalidInput(
                "This call would block the event loop that an async book is used on. "
                "Await the adapter's async form of it instead."
            )
        return asyncio.run(self._book.run(work))

    async def call_async(self, work: Callable[[Handle], T]) -> T:
        if isinstance(self._book, Handle):
            return await asyncio.to_thread(work, self._book)
        return await self._book.run(work)

    @property
    def is_in_async_batch(self) -> bool:
        """Then the work must be awaited by this very task."""
        book = self._book
        return not isinstance(book, Handle) and book._connections._own_batch() is not None


def _is_on_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
