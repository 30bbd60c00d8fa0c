"""What each check costs alone, and how an audit grows with the length of a turn."""

from dataclasses import replace

from . import audit_ledgers
from .auditing import in_turns, verifying
from .settings import Settings
from .tables import Table, duration, figure, met

_CHECKS = ("replay", "conservation", "reachability", "provenance", "completeness", "deletion")
# Each check that runs alone decodes the events for itself, and two replay some tables.
_MOST_REPEATED = 1.5
# For ten times the bytes. This leaves room for deeper indexes.
_MOST_GROWTH = 15
_LONG_TURNS = {
    "One log, and a fact that cites it for each 2.5 KB": (audit_ledgers.cited_log, 1),
    "Logs of 200 KB, with one fact each": (audit_ledgers.many_logs, 40),
    "One turn of `NAME = value` lines": (audit_ledgers.assignments, 1),
}


def measure(settings: Settings) -> str:
    return f"{_checks_alone(settings)}\n\n{_long_turns(settings)}"


def _checks_alone(settings: Settings) -> Table:
    facts = settings.facts // 5
    ledger = audit_ledgers.short_turns(settings, facts)
    names = ("anchor", "chain", *_CHECKS)
    runs = [verifying(ledger), *(verifying(ledger, only=[name]) for name in names)]
    # A full audit spreads over two cores, so only processor times can be added up.
    full, *alone = (one.seconds for one in in_turns(replace(settings, cpu_time=True), runs, 3))
    title = f"One check alone, in processor time, at {2 * facts:,} events"
    table = Table(title, ["Work", "Time", "Of a full `verify`", "Target", "Met"])
    table.add("`verify`", duration(full))
    for name, seconds in zip(names, alone, strict=True):
        table.add(f"`--only {name}`", duration(seconds), f"{seconds / full:.0%}")
    total = sum(alone) - len(_CHECKS) * alone[names.index("chain")]
    table.add(
        "The eight added up, with the chain's hashes counted once",
        duration(total),
        f"{total / full:.0%}",
        f"{_MOST_REPEATED:.0%} or less",
        met(total <= _MOST_REPEATED * full),
    )
    return table


def _long_turns(settings: Settings) -> Table:
    columns = ["Ledger", "N", "At N", "At 10 N", "Growth", "Target", "Met"]
    table = Table("`verify` of long turns", columns)
    for name, (build, scale) in _LONG_TURNS.items():
        size = scale * settings.facts // 2
        runs = [verifying(build(settings, one)) for one in (size, 10 * size)]
        small, large = (one.seconds for one in in_turns(settings, runs, 3))
        table.add(
            name,
            f"{size / 1000:,g} KB",
            duration(small),
            duration(large),
            f"{figure(large / small)}x",
            f"{_MOST_GROWTH}x or less",
            met(large <= _MOST_GROWTH * small),
        )
    return table
