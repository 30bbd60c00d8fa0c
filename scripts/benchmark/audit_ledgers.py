"""The shapes of ledger that audits are measured on."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import tallybook

from . import ledgers
from .settings import Settings
from .workload import KEYS_PER_EPISODE, PER_EPISODE, Statement, statement

FACTS_PER_USER = 10
_LOG_BYTES, _LINE_BYTES, _BYTES_PER_FACT = 200_000, 100, 2_500
_FEW_KEYS = 10
_NEW_SHARE = 0.01


class Shape(NamedTuple):
    keys_per_episode: int
    statement: Callable[[int], Statement]


def _short_statement(number: int) -> Statement:
    episode, place = divmod(number, PER_EPISODE)
    said, key = statement(number), statement(episode * PER_EPISODE + place % _FEW_KEYS).key
    return said._replace(key=key, text=f"My {key} is {said.value}.")


SHAPES = {"long": Shape(KEYS_PER_EPISODE, statement), "short": Shape(_FEW_KEYS, _short_statement)}


def short_turns(settings: Settings, facts: int) -> Path:
    """Its last hundredth was written after the checkpoint in `checkpoint_file`."""
    path, old = settings.folder / f"short-turns-{facts}.db", round(facts * (1 - _NEW_SHARE))

    def fill(book: tallybook.Book) -> None:
        _record(book, range(old), _short_statement)
        checkpoint_file(path).write_text(book.checkpoint().text, encoding="utf-8")
        _record(book, range(old, facts), _short_statement)

    return ledgers.filled(path, fill)


def checkpoint_file(ledger: Path) -> Path:
    return ledger.with_suffix(".checkpoint")


def user_name(number: int) -> str:
    return f"user-{number}"


def many_users(settings: Settings, users: int) -> Path:
    """They take turns, so that each one's records are spread over the whole ledger."""

    def own_statement(number: int) -> Statement:
        return statement(number)._replace(episode=user_name(number % users))

    def fill(book: tallybook.Book) -> None:
        _record(book, range(users * FACTS_PER_USER), own_statement, has_users=True)

    return ledgers.filled(settings.folder / f"users-{users}.db", fill)


def _record(
    book: tallybook.Book,
    numbers: range,
    statement_of: Callable[[int], Statement],
    *,
    has_users: bool = False,
) -> None:
    for start in range(0, len(numbers), ledgers.BATCH):
        with book.batch():
            for said in map(statement_of, numbers[start : start + ledgers.BATCH]):
                book.record_turn(
                    episode=said.episode,
                    author=said.author,
                    text=said.text,
                    user=said.episode if has_users else None,
                    facts=[{"key": said.key, "value": said.value}],
                )


def _log(size: int, first: int = 0) -> tuple[str, list[str]]:
    """About so many bytes of a server's log, and the id of each request in it."""
    ids = [f"{number * 2654435761:016x}" for number in range(first, first + size // _LINE_BYTES)]
    line = "2026-03-01T09:00:01Z INFO worker-1 request_id={} path=/api/items status=200 took 12ms"
    return "\n".join(map(line.format, ids)), ids


def cited_log(settings: Settings, size: int) -> Path:
    """One turn of that many bytes, which many facts cite."""

    def fill(book: tallybook.Book) -> None:
        text, ids = _log(size)
        last = ids[-max(1, size // _BYTES_PER_FACT) :]
        facts = [{"key": f"request {number}", "value": one} for number, one in enumerate(last)]
        book.record_turn(episode="logs", text=text, facts=facts)

    return ledgers.filled(settings.folder / f"cited-log-{size}.db", fill)


def many_logs(settings: Settings, size: int) -> Path:
    """That many bytes in turns of up to 200 KB, with one fact each."""

    def fill(book: tallybook.Book) -> None:
        for start in range(0, size, _LOG_BYTES):
            text, ids = _log(min(size, _LOG_BYTES), start // _LINE_BYTES)
            facts = [{"key": f"request {start}", "value": ids[-1]}]
            book.record_turn(episode="logs", text=text, facts=facts)

    return ledgers.filled(settings.folder / f"many-logs-{size}.db", fill)


def assignments(settings: Settings, size: int) -> Path:
    """One turn of that many bytes of `NAME = value` lines, and one fact that keeps the first."""

    def fill(book: tallybook.Book) -> None:
        lines = (f"OPTION_{number:06} = v{number * 7919:08x}" for number in range(size // 25))
        facts = [{"key": "OPTION_000000", "value": "v00000000"}]
        book.record_turn(episode="settings", text="\n".join(lines), facts=facts)

    return ledgers.filled(settings.folder / f"assignments-{size}.db", fill)
