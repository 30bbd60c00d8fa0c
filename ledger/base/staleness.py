"""Telling whoever asked that a read was answered without reaching the shared log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

log = logging.getLogger("tallybook")


class Stale(NamedTuple):
    """`as_of` is when the replica was last known to be current."""

    as_of: int
    message: str


_listener: ContextVar[list[Stale] | None] = ContextVar("stale_reads", default=None)
_is_expected = ContextVar("stale_reads_expected", default=False)


@contextmanager
def listening() -> Iterator[list[Stale]]:
    """For a server, whose clients do not see its warnings. Worker threads inherit the list."""
    heard: list[Stale] = []
    token = _listener.set(heard)
    try:
        yield heard
    finally:
        _listener.reset(token)


@contextmanager
def expected() -> Iterator[None]:
    """For reading a replica's backup, which is not meant to be current."""
    token = _is_expected.set(True)
    try:
        yield
    finally:
        _is_expected.reset(token)


def report(stale: Stale, *, is_news: bool) -> None:
    if _is_expected.get():
        return
    if (heard := _listener.get()) is not None:
        heard.append(stale)
    if is_news:
        log.warning("%s", stale.message)
