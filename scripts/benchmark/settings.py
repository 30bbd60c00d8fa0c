"""What one run of the benchmark was asked for."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Settings:
    # Ledgers and peers, which a later run may reuse.
    folder: Path
    # On the same disk, and removed at the end.
    scratch: Path
    sizes: list[int]
    facts: int
    records: int
    repeats: float
    with_peers: bool
    cpu_time: bool

    def samples(self, usual: int) -> int:
        return max(1, round(usual * self.repeats))
