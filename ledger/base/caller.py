"""Who is calling, as the surface that took the call knows it. No argument can set it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from .bounds import Bounds


class Caller(NamedTuple):
    """`surface` is python, cli, hook, mcp or http. A later version may store others."""

    surface: str = "python"
    # Whether a server takes its clients' word that a person reviewed or confirmed something.
    speaks_for_people: bool = False
    # The part of the ledger that every operation of this caller is kept to.
    within: Bounds | None = None

    @property
    def via(self) -> str:
        """As records store it."""
        return f"{self.surface}-reviewer" if self.speaks_for_people else self.surface


_CURRENT = ContextVar("caller", default=Caller())  # noqa: B039 - a tuple cannot be changed


def current() -> Caller:
    return _CURRENT.get()


@contextmanager
def acting_as(caller: Caller) -> Iterator[None]:
    """For this thread or task alone."""
    before = _CURRENT.set(caller)
    try:
        yield
    finally:
        _CURRENT.reset(before)


def is_agents_word(via: str | None) -> bool:
    """Whether a record came from a server's client, so that it shows no person's review."""
    return via in ("mcp", "http")
