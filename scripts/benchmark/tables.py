"""Results as Markdown."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Seconds for the same work. The target is a least `speed` or a most `time`, as a ratio."""

    work: str
    ours: float
    peer: str
    theirs: float | None
    speed: float | None = None
    time: float | None = None

    def cells(self) -> list[str]:
        target = f"{self.speed:g}x or more" if self.speed else f"{self.time:g}x or less"
        if self.theirs is None:
            return [self.work, duration(self.ours), self.peer, "not run", "", target, ""]
        ratio = self.theirs / self.ours if self.speed else self.ours / self.theirs
        is_met = ratio >= self.speed if self.speed else ratio <= (self.time or 0)
        return [
            self.work,
            duration(self.ours),
            self.peer,
            duration(self.theirs),
            f"{figure(ratio)}x the {'speed' if self.speed else 'time'}",
            target,
            met(is_met),
        ]


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def add(self, *cells: str) -> None:
        self.rows.append([*cells, *[""] * (len(self.columns) - len(cells))])

    def __str__(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return "\n".join([f"### {self.title}", "", *(f"| {' | '.join(one)} |" for one in lines)])


def comparisons(rows: Sequence[Comparison]) -> Table:
    columns = ["Work", "Tallybook", "Beside", "Its time", "Ratio", "Target", "Met"]
    return Table("Beside the peers", columns, [row.cells() for row in rows])


def by_size(title: str, sizes: Sequence[int]) -> Table:
    return Table(title, ["Work", *(f"{size:,}" for size in sizes), "Growth", "Target", "Met"])


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.{1 if value >= 10 else 2}f}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{figure(seconds)} s"
    return f"{figure(seconds * 1e3)} ms" if seconds >= 1e-4 else f"{figure(seconds * 1e6)} µs"


def growth(values: Sequence[float]) -> float:
    """The worst value against that of the smallest ledger."""
    return max(values[1:] or values) / values[0]


def met(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
