"""A full `verify` beside `memory3l`'s audit, and the chain check beside a bare read."""

from collections.abc import Iterator
from statistics import median

from . import jobs, ledgers, peers
from .settings import Settings
from .tables import Comparison


def measure(settings: Settings) -> Iterator[Comparison]:
    ledger = ledgers.conversations(settings, 2 * settings.facts)
    rivals: dict[jobs.Job, tuple[object, ...]] = dict.fromkeys(
        (jobs.read_rows, jobs.verify_chain, jobs.verify), (ledger,)
    )
    if settings.with_peers:
        peers.offer_python_peers(settings)
        theirs = (settings.scratch / "memory3l.db", settings.facts)
        jobs.run(settings, jobs.load_memory3l, *theirs)
        rivals[jobs.audit_memory3l] = theirs
    rounds = [
        {job: jobs.run(settings, job, *arguments).seconds for job, arguments in rivals.items()}
        for _ in range(settings.samples(3))
    ]
    seconds = {job: median(one[job] for one in rounds) for job in rivals}
    yield Comparison(
        work=f"`verify` of {settings.facts:,} facts, each citing its turn",
        ours=seconds[jobs.verify],
        peer=peers.label(peers.MEMORY3L),
        theirs=seconds.get(jobs.audit_memory3l),
        speed=3,
    )
    yield Comparison(
        work="`verify --only chain` of the same",
        ours=seconds[jobs.verify_chain],
        peer="reading the same rows",
        theirs=seconds[jobs.read_rows],
        time=4,
    )
