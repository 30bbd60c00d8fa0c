"""Work that reads a whole ledger, and the work that should not have to."""

from pathlib import Path
from statistics import median

from . import jobs, ledgers
from .jobs import Cost
from .settings import Settings
from .tables import Table, by_size, duration, figure, growth, met, note
from .workload import spread, statement

_MOST_MEGABYTES = 500
# Linear work costs the same for each event. This leaves room for deeper indexes.
_MOST_GROWTH = 2
_LINEAR = ("`verify`", "`export`", "`import` of that export")
_EPISODE = "`verify --episode`, 200 events"


def measure(settings: Settings) -> Table:
    sizes = settings.sizes
    table = by_size("Whole ledgers, by events", sizes)
    paths = [ledgers.conversations(settings, size) for size in sizes]
    per_event = [path.stat().st_size / size for path, size in zip(paths, sizes, strict=True)]
    table.add("Bytes per event", *map(figure, per_event), f"{figure(growth(per_event))}x")
    costs = [_costs(settings, path, size) for path, size in zip(paths, sizes, strict=True)]
    for name in (*_LINEAR, _EPISODE):
        seconds, megabytes, _ = zip(*(one[name] for one in costs), strict=True)
        cells = [f"{duration(one[name].seconds)}, {one[name].megabytes:.0f} MB" for one in costs]
        if name in _LINEAR:
            grown = growth([taken / size for taken, size in zip(seconds, sizes, strict=True)])
            is_met = grown <= _MOST_GROWTH and max(megabytes) < _MOST_MEGABYTES
            target = f"linear, under {_MOST_MEGABYTES} MB"
            table.add(name, *cells, f"{figure(grown)}x per event", target, met(is_met))
        else:
            is_met = seconds[-1] < costs[-1][_LINEAR[0]].seconds / 10
            target = "under a tenth of `verify`"
            table.add(name, *cells, f"{figure(growth(seconds))}x", target, met(is_met))
    return table


def _costs(settings: Settings, path: Path, size: int) -> dict[str, Cost]:
    note(f"Verifying, exporting and importing {size:,} events")
    export, copy = settings.scratch / f"export-{size}.jsonl", settings.scratch / f"copy-{size}.db"
    episodes = [statement(spread(n, size // 2)).episode for n in range(settings.samples(3))]
    audits = [jobs.run(settings, jobs.audit_episode, path, episode) for episode in episodes]
    costs = {
        _EPISODE: Cost(median(one.seconds for one in audits), max(one.megabytes for one in audits)),
        _LINEAR[0]: jobs.run(settings, jobs.verify, path),
        _LINEAR[1]: jobs.run(settings, jobs.export, path, export),
        _LINEAR[2]: jobs.run(settings, jobs.import_export, export, copy),
    }
    export.unlink()
    copy.unlink()
    return costs
