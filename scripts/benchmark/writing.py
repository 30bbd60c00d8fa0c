"""Durable writes, in batches and one by one, beside `eventsourcing`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing

import tallybook

from . import peers
from .ledgers import BATCH
from .settings import Settings
from .tables import Comparison
from .timing import medians
from .workload import Statement, statements

Save = Callable[[tallybook.Book, Sequence[Statement]], None]


def measure(settings: Settings) -> Iterator[Comparison]:
    peer = peers.label(peers.EVENTSOURCING)
    for work, ours, size, samples, target in (
        (f"`record_facts` of {BATCH:,} facts", _save_in_bulk, BATCH, 30, 2.5),
        (f"{BATCH:,} `record_fact` in one batch", save, BATCH, 30, 2),
        ("One durable `record_fact`", save, 1, 1000, 0.7),
    ):
        seconds = _saving(settings, ours, size, settings.samples(samples))
        yield Comparison(
            work=work, ours=seconds["ours"], peer=peer, theirs=seconds.get(peer), speed=target
        )


def _saving(settings: Settings, ours: Save, size: int, samples: int) -> dict[str, float]:
    commits = [list(statements(n * size, (n + 1) * size)) for n in range(samples + 1)]
    name = f"{ours.__name__}-{size}"
    with ExitStack() as stack:
        book = stack.enter_context(tallybook.open(settings.scratch / f"writes-{name}.db"))
        rivals: dict[str, Callable[[int], object]] = {"ours": lambda n: ours(book, commits[n])}
        if settings.with_peers:
            peers.offer_python_peers(settings)
            from .peer_eventsourcing import Facts

            theirs = stack.enter_context(closing(Facts(settings.scratch / f"events-{name}.db")))
            rivals[peers.label(peers.EVENTSOURCING)] = lambda n: theirs.save(commits[n])
        return medians(rivals, samples, settings.cpu_time)


def save(book: tallybook.Book, facts: Sequence[Statement]) -> None:
    with ExitStack() as stack:
        if len(facts) > 1:
            stack.enter_context(book.batch())
        for one in facts:
            book.record_fact(key=one.key, value=one.value, episode=one.episode)


def _save_in_bulk(book: tallybook.Book, facts: Sequence[Statement]) -> None:
    book.record_facts(
        facts=[{"key": one.key, "value": one.value, "episode": one.episode} for one in facts]
    )
