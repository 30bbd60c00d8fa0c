"""The part of a ledger that a caller is confined to. `api/scoping.py` enforces it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Protocol


class _Placed(Protocol):
    """A scope, or a record in one."""

    @property
    def project(self) -> str: ...
    @property
    def user(self) -> str | None: ...
    @property
    def agent(self) -> str | None: ...
    @property
    def run(self) -> str | None: ...


class Bounds(NamedTuple):
    """A field that is None is left to the caller."""

    project: str | None = None
    user: str | None = None
    agent: str | None = None
    run: str | None = None

    def __str__(self) -> str:
        return ", ".join(f"{field} {name!r}" for field, name in self.fixed().items())

    def fixed(self) -> dict[str, str]:
        return {field: name for field, name in self._asdict().items() if name is not None}

    def sees(self, placed: _Placed) -> bool:
        """Its own records, and those that a broader scope shares with it."""
        return all(getattr(placed, field) in (None, name) for field, name in self.fixed().items())

    def owns(self, placed: _Placed) -> bool:
        return all(getattr(placed, field) == name for field, name in self.fixed().items())


_SCREEN = ContextVar[Bounds | None]("screen", default=None)

# The bounds that reads keep to. They are set only while an operation's own code runs, since
# replaying, caching and embedding are done for all callers alike.
screen = _SCREEN.get


@contextmanager
def screened_by(bounds: Bounds | None) -> Iterator[None]:
    before = _SCREEN.set(bounds)
    try:
        yield
    finally:
        _SCREEN.reset(before)
