"""Who is calling, as the surface that took the call knows it. No argument can set it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from .bounds import Bounds


class Bearer(NamedTuple):
    """A named token that a server has checked."""

    id: str
    name: str
    role: str


class Caller(NamedTuple):
    """`surface` is python, cli, hook, mcp or http. A later version may store others."""

    surface: str = "python"
    # Whether a server takes its clients' word that a person reviewed or confirmed something.
    speaks_for_people: bool = False
    # The part of the ledger that every operation of this caller is kept to.
    within: Bounds | None = None
    # Its name is the actor of all that this caller writes.
    token: Bearer | None = None

    @property
    def via(self) -> str:
        """As records store it."""
        reviews = self.speaks_for_people or (self.token and self.token.role == "auditor")
        return f"{self.surface}-reviewer" if reviews else self.surface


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
    """Whether a dismissal came from an agent that may merely write, and so shows no review."""
    return via == "mcp"
