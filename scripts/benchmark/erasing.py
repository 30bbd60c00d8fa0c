"""One erasure in a large ledger while another process writes, and the erasure of a long turn."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random
from statistics import median

import tallybook

from . import jobs, ledgers
from .jobs import Cost
from .settings import Settings
from .tables import Table, by_size, duration, figure, growth, met, note
from .workload import statement

_MOST_SECONDS, _MOST_WAIT = 11, 1
_WRITER_PAUSE = 0.05
_NEWEST = "`erase` of the newest turn and its fact"
_OLD = "`erase` of one of the oldest, which proves every later header"
_USER = "`erase` of a user, which proves every event"
_WAIT = "The slowest write of another process during these"
_HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 3000)]
_HAN_BYTES = 3
# Ten times the text may take this many times as long, which leaves room for deeper indexes.
_MOST_GROWTH = 15


def measure(settings: Settings) -> str:
    return f"{_among_many(settings)}\n\n{_long_turns(settings)}"


def _among_many(settings: Settings) -> Table:
    table = by_size("One erasure, by events", settings.sizes)
    results = [dict(_erasures(settings, size)) for size in settings.sizes]
    for name in (_NEWEST, _OLD, _USER):
        costs = [one[name][0] for one in results]
        cells = [f"{duration(one.seconds)}, {one.megabytes:.0f} MB" for one in costs]
        cells.append(f"{figure(growth([one.seconds for one in costs]))}x")
        if name == _NEWEST:
            cells += f"under {_MOST_SECONDS} s", met(costs[-1].seconds < _MOST_SECONDS)
        table.add(name, *cells)
    waits = [max(wait for _, wait in one.values()) for one in results]
    target = f"under {_MOST_WAIT} s", met(max(waits) < _MOST_WAIT)
    table.add(_WAIT, *map(duration, waits), f"{figure(growth(waits))}x", *target)
    return table


def _erasures(settings: Settings, size: int) -> Iterator[tuple[str, tuple[Cost, float]]]:
    """In a copy, so that the other parts find their records."""
    original, path = ledgers.conversations(settings, size), settings.scratch / f"erasing-{size}.db"
    note(f"Erasing in {size:,} events")
    shutil.copyfile(original, path)
    # Otherwise the erasure's first sync would wait for the whole copy.
    os.sync()
    secret = f"code{secrets.token_hex(6)}"
    with tallybook.open(path) as book:
        old = book.current(key=statement(50).key).items[0].id
        (newest,) = book.record_turn(
            episode="secrets",
            text=f"My door code is {secret}.",
            facts=[{"key": "door code", "value": secret}],
        ).fact_ids
        yield _NEWEST, _beside_writes(settings, book, "id", newest)
        yield _OLD, _beside_writes(settings, book, "id", old)
        yield _USER, _beside_writes(settings, book, "user", ledgers.USER)
    path.unlink()


def _beside_writes(
    settings: Settings, book: tallybook.Book, selector: str, value: str
) -> tuple[Cost, float]:
    """The erasure's cost, and the seconds of the slowest write that this process made meanwhile."""
    slowest = 0.0
    with ThreadPoolExecutor(1) as pool:
        erasure = pool.submit(jobs.run, settings, jobs.erase, book.file, selector, value)
        for number in count():
            began = time.perf_counter()
            book.record_fact(key="meanwhile", value=number, project=ledgers.SCRATCH_PROJECT)
            slowest = max(slowest, time.perf_counter() - began)
            if erasure.done():
                break
            time.sleep(_WRITER_PAUSE)
        return erasure.result(), slowest


def _long_turns(settings: Settings) -> Table:
    smaller = min(50_000, settings.facts)
    sizes = [smaller, 10 * smaller]
    table = by_size("Erasing one long turn, by bytes", sizes)
    samples = range(settings.samples(3))
    seconds = [median(_long_turn(settings, size, n) for n in samples) for size in sizes]
    grown = growth(seconds)
    target = f"{_MOST_GROWTH}x or less", met(grown <= _MOST_GROWTH)
    table.add("A turn in Chinese", *map(duration, seconds), f"{figure(grown)}x", *target)
    return table


def _long_turn(settings: Settings, size: int, sample: int) -> float:
    """Characters are drawn evenly, so nearly every pair of them is a word of its own."""
    path = settings.scratch / f"long-turn-{size}-{sample}.db"
    text = "".join(Random(sample).choices(_HAN, k=size // _HAN_BYTES))
    with tallybook.open(path) as book:
        turn = book.record_turn(episode="long", text=text)
    return jobs.run(settings, jobs.erase, path, "id", turn.id).seconds
