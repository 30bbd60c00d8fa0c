"""Writes from several hosts beside `eventsourcing` on the same PostgreSQL, and catching up.

Each host is a process with its own home and file. All of them share this machine with the server.
"""

import multiprocessing
import os
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from pathlib import Path
from statistics import median

from fault_harness.hosts import open_host, set_up
from fault_harness.postgres import PASSWORD, Postgres, programs

import tallybook

from . import peers
from .settings import Settings
from .timing import require
from .workload import Statement, statements
from .writing import save

Writer = Callable[[list[Statement]], None]
_HOSTS = (1, 2, 4)
_BATCH = 100
_FORK = multiprocessing.get_context("fork")


def measure(settings: Settings) -> str:
    if programs() is None:
        return "The part `hosts` needs PostgreSQL's server programs, so it is left out."
    if settings.with_peers:
        peers.offer_python_peers(settings)
    peer = peers.label(peers.EVENTSOURCING)
    lines = [f"| Facts a commit | Hosts | Facts/s | {peer} | Ratio |", "|--:|--:|--:|--:|--:|"]
    home = os.environ["TALLYBOOK_HOME"]
    with Postgres() as postgres:
        for size, commits in ((1, settings.samples(1200)), (_BATCH, settings.samples(60))):
            for count in _HOSTS:
                ours, theirs = _rates(settings, postgres, size, commits, count)
                beside = f"{theirs:,.0f} | {ours / theirs:.2f}" if theirs else " | "
                lines.append(f"| {size} | {count} | {ours:,.0f} | {beside} |")
        lines += ["", _catching_up(settings, postgres)]
    os.environ["TALLYBOOK_HOME"] = home
    return "\n".join(lines)


def _rates(
    settings: Settings, postgres: Postgres, size: int, commits: int, count: int
) -> tuple[float, float]:
    """The median of three rounds, in which the two take turns."""
    ours, theirs, each = [], [], max(1, commits // count)
    for number in range(3 if settings.repeats else 1):
        schema = f"bench_{size}_{count}_{number}"
        hosts = [settings.scratch / schema / f"host-{n}" for n in range(count)]
        set_up(hosts, postgres.url, schema)
        ours.append(_rate([partial(_our_writer, host) for host in hosts], size, each))
        with open_host(hosts[0]) as book:
            written = book.store_info().records["fact"]
        require(written == (each + 1) * size * count, "every host's facts on the first one")
        if settings.with_peers:
            connect = partial(_their_writer, postgres, schema)
            theirs.append(_rate([connect] * count, size, each))
    return median(ours), median(theirs or [0])


def _our_writer(host: Path) -> Writer:
    return partial(save, open_host(host))


def _their_writer(postgres: Postgres, schema: str) -> Writer:
    from .peer_eventsourcing import facts_on_postgres

    return facts_on_postgres(str(postgres.folder), "team", PASSWORD, schema)


def _rate(connects: list[Callable[[], Writer]], size: int, commits: int) -> float:
    barrier, spans = _FORK.Barrier(len(connects)), _FORK.Queue()
    # One at a time, since `eventsourcing` creates its tables as it connects.
    turn = _FORK.Lock()

    def work(number: int, barrier: Barrier, spans: "Queue[tuple[float, float]]") -> None:
        first = number * (commits + 1) * size
        starts = range(first, first + (commits + 1) * size, size)
        warm_up, *timed = (list(statements(start, start + size)) for start in starts)
        with turn:
            write = connects[number]()
            write(warm_up)
        barrier.wait()
        began = time.monotonic()
        for facts in timed:
            write(facts)
        spans.put((began, time.monotonic()))

    workers = [_FORK.Process(target=work, args=(n, barrier, spans)) for n in range(len(connects))]
    for worker in workers:
        worker.start()
    starts, ends = zip(*(spans.get(timeout=600) for _ in workers), strict=True)
    for worker in workers:
        worker.join()
    return len(workers) * commits * size / (max(ends) - min(starts))


def _catching_up(settings: Settings, postgres: Postgres) -> str:
    first, second = (settings.scratch / "catching-up" / name for name in ("first", "second"))
    place = {"url": postgres.url, "schema": "catching_up"}
    with open_host(first) as book:
        for start in range(0, settings.facts, 1000):
            save(book, list(statements(start, min(start + 1000, settings.facts))))
        began = time.monotonic()
        shared = book.share(**place)
        sharing = time.monotonic() - began
    os.environ["TALLYBOOK_HOME"] = str(second / "home")
    began = time.monotonic()
    joined = tallybook.join(second / "book.db", key=shared.key, **place)
    joining = time.monotonic() - began
    require(joined.checkpoint == shared.checkpoint, "the new replica to have the same head")
    return (
        f"With {shared.events:,} events, `share` took {sharing:.1f} s and `join` {joining:.1f} s: "
        f"a new replica takes {shared.events / joining:,.0f} events a second."
    )
