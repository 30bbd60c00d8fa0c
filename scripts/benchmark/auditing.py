"""A full `verify` beside `memory3l`'s audit, and the shorter audits beside what they replace."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from . import audit_ledgers, jobs, ledgers, peers
from .jobs import Cost
from .settings import Settings
from .tables import Comparison

# A job and its arguments.
Run = tuple[jobs.Job, *tuple[object, ...]]

_LABELS = {"long": "17-word turns, 80 keys an episode", "short": "5-word turns, 10 keys an episode"}


def verifying(ledger: Path, **arguments: object) -> Run:
    return jobs.verify, ledger, json.dumps(arguments)


def in_turns(settings: Settings, runs: Sequence[Run], samples: int) -> list[Cost]:
    """The median cost of each."""
    rounds = [[jobs.run(settings, *one) for one in runs] for _ in range(settings.samples(samples))]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def measure(settings: Settings) -> Iterator[Comparison]:
    if settings.with_peers:
        peers.offer_python_peers(settings)
    facts = settings.facts
    long_turns = ledgers.conversations(settings, 2 * facts)
    yield _beside_memory3l(settings, long_turns, "long", facts, speed=3, samples=1)
    for size, speed, samples in ((facts // 50, 1, 5), (facts // 5, 2, 5), (facts, 2, 3)):
        ledger = audit_ledgers.short_turns(settings, size)
        yield _beside_memory3l(settings, ledger, "short", size, speed=speed, samples=samples)
    yield _chain_alone(settings, long_turns)
    yield _since(settings)
    yield _one_user(settings)


def _beside_memory3l(
    settings: Settings, ledger: Path, shape: str, facts: int, *, speed: float, samples: int
) -> Comparison:
    runs = [verifying(ledger)]
    if settings.with_peers:
        file = settings.scratch / f"memory3l-{shape}-{facts}.db"
        jobs.run(settings, jobs.load_memory3l, file, facts, shape)
        runs.append((jobs.audit_memory3l, file, facts))
    ours, *theirs = in_turns(settings, runs, samples)
    return Comparison(
        work=f"`verify` of {facts:,} facts: {_LABELS[shape]}{_cores(ours)}",
        ours=ours.seconds,
        peer=peers.label(peers.MEMORY3L) + "".join(map(_cores, theirs)),
        theirs=theirs[0].seconds if theirs else None,
        speed=speed,
    )


def _cores(cost: Cost) -> str:
    return f", on {cost.cores:.1f} cores"


def _chain_alone(settings: Settings, ledger: Path) -> Comparison:
    runs = [verifying(ledger, only=["chain"]), (jobs.read_rows, ledger)]
    chain, read = in_turns(settings, runs, 3)
    return Comparison(
        work=f"`verify --only chain` of {settings.facts:,} facts",
        ours=chain.seconds,
        peer="reading the same rows",
        theirs=read.seconds,
        time=4,
    )


def _since(settings: Settings) -> Comparison:
    ledger = audit_ledgers.short_turns(settings, settings.facts)
    checkpoint = str(audit_ledgers.checkpoint_file(ledger))
    since, full = in_turns(settings, [verifying(ledger, since=checkpoint), verifying(ledger)], 3)
    return Comparison(
        work=f"`verify --since`, 1% of {settings.facts:,} facts new{_cores(since)}",
        ours=since.seconds,
        peer=f"a full `verify`{_cores(full)}",
        theirs=full.seconds,
        time=0.25,
    )


def _one_user(settings: Settings) -> Comparison:
    users = settings.facts // 20
    ledger = audit_ledgers.many_users(settings, users)
    user = audit_ledgers.user_name(users // 2)
    runs = [verifying(ledger, user=user), verifying(ledger, only=["chain"])]
    own, chain = in_turns(settings, runs, 3)
    return Comparison(
        work=f"`verify --user`, one of {users:,} users{_cores(own)}",
        ours=own.seconds,
        peer="`verify --only chain`",
        theirs=chain.seconds,
        time=1.5,
    )
