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


def measure(settings: Settings) -> Iterator[Comparison]:
    peer = peers.label(peers.EVENTSOURCING)
    seconds = _saving(settings, BATCH, settings.samples(30))
    work = f"{BATCH:,} `record_fact` in one batch"
    yield Comparison(work=work, ours=seconds["ours"], peer=peer, theirs=seconds.get(peer), speed=2)
    seconds = _saving(settings, 1, settings.samples(1000))
    work = "One durable `record_fact`"
    yield Comparison(
        work=work, ours=seconds["ours"], peer=peer, theirs=seconds.get(peer), speed=0.6
    )


def _saving(settings: Settings, size: int, samples: int) -> dict[str, float]:
    commits = [list(statements(n * size, (n + 1) * size)) for n in range(samples + 1)]
    with ExitStack() as stack:
        book = stack.enter_context(tallybook.open(settings.scratch / f"writes-{size}.db"))
        rivals: dict[str, Callable[[int], object]] = {"ours": lambda n: save(book, commits[n])}
        if settings.with_peers:
            peers.offer_python_peers(settings)
            from .peer_eventsourcing import Facts

            theirs = stack.enter_context(closing(Facts(settings.scratch / f"events-{size}.db")))
            rivals[peers.label(peers.EVENTSOURCING)] = lambda n: theirs.save(commits[n])
        return medians(rivals, samples, settings.cpu_time)


def save(book: tallybook.Book, facts: Sequence[Statement]) -> None:
    with ExitStack() as stack:
        if len(facts) > 1:
            stack.enter_context(book.batch())
        for one in facts:
            book.record_fact(key=one.key, value=one.value, episode=one.episode)
