"""The first read of `serve --mask`, which masks and indexes the whole ledger."""

from pathlib import Path

import tallybook

from . import ledgers
from .refusing import Request, cell, cost_of
from .settings import Settings
from .startup import TALLYBOOK
from .tables import Table, figure, met

_EVENTS, _LOGS, _LINES_IN_A_LOG = 40_000, 200, 1_050
_MOST_GROWTH = 15


def measure(settings: Settings) -> Table:
    columns = ["Ledger", "A tenth of it", "All of it", "Growth", "Target", "Met"]
    table = Table("The first masked read: time and peak memory", columns)
    share = min(1, max(settings.repeats, 0.05))
    events, logs = round(_EVENTS * share), round(_LOGS * share)
    rows = {
        f"{events:,} events": [ledgers.conversations(settings, n) for n in (events // 10, events)],
        f"{logs / 10:g} MB of logs": [_logs(settings, n) for n in (logs // 10, logs)],
    }
    for name, paths in rows.items():
        small, large = (cost_of(settings, _first_read(path)) for path in paths)
        grown = large.seconds / small.seconds
        verdict = met(grown <= _MOST_GROWTH)
        table.add(name, cell(small), cell(large), f"{figure(grown)}x", "linear", verdict)
    return table


def _first_read(path: Path) -> Request:
    command = [TALLYBOOK, "serve", "--mask", "--db", str(path)]
    return Request("/api/events", command, '{"limit": 1}', '"items"')


def _logs(settings: Settings, count: int) -> Path:
    """Each turn has 100 KB. With a known secret and number, every text is searched for them too."""
    path = settings.scratch / f"logs-{count}.db"
    with tallybook.open(path) as book, book.batch():
        book.record_turn(episode="e", text="My password is hunter22x. Call +44 20 7946 0958.")
        for start in range(0, count * _LINES_IN_A_LOG, _LINES_IN_A_LOG):
            lines = (
                f"2026-03-01T09:00:01Z INFO worker-1 request_id={n * 2654435761:016x} "
                f"path=/api/a status=200 took {n % 300}ms"
                for n in range(start, start + _LINES_IN_A_LOG)
            )
            book.record_turn(episode="e", text="\n".join(lines))
    return path
