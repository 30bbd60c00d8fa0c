"""`Book`: the front to every operation. Their logic lives in the files of their subjects."""

import os
from collections.abc import Callable
from typing import Any, Self

from .handles import Handle
from .ledger.base.errors import InvalidInput
from .memory.erasure.completion import finish_in_passing
from .memory.extraction.background import Background
from .projections.tables.catalog import open_store


class Book(Handle):
    """An open ledger. Threads may share one; each process opens its own."""

    _background: Background | None = None

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        read_only: bool = False,
        create: bool = True,
        extractor: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        if extractor is not None and (read_only or not callable(extractor)):
            raise InvalidInput("`extractor` must be a function, and needs a book that can write.")
        self._store = open_store(path, read_only=read_only, create=create)
        if not read_only:
            from .recall.vector_upkeep import Upkeep

            self._store.after_commit.append(Upkeep().nudge)
        finish_in_passing(self._store)
        if extractor is not None:
            from .memory.extraction import choice, models

            choice.GIVEN[self._store] = extractor
            self._background = Background(self.file, models.of_callable(extractor))
            self._store.after_commit.append(self._background.nudge)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tallybook.Book {self.file}>"

    def close(self) -> None:
        if self._background:
            self._background.stop()
        self._store.close()


def open(
    path: str | os.PathLike[str],
    *,
    read_only: bool = False,
    extractor: Callable[[dict[str, Any]], object] | None = None,
) -> Book:
    """Open the ledger at `path`, or create it. `read_only` never creates or changes one.

    `extractor` answers extraction requests, in the background after each write and for `extract`.
    """
    return Book(path, read_only=read_only, extractor=extractor)
