"""Comparing every row of the shared log with a replica's. Catching up reads only the new ones."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..snapshot import Snapshot
from .rows import rows_in

if TYPE_CHECKING:
    from .postgres import Log


class Difference(NamedTuple):
    seq: int
    found: str


EMPTIED = "no content"


def differences(snapshot: Snapshot, log: "Log") -> Iterator[Difference]:
    """An erasure made after the snapshot also shows as `EMPTIED`."""
    with log.snapshot():
        theirs = log.rows_after(0)
        row = next(theirs, None)
        for ours in islice(rows_in(snapshot.db), snapshot.size):
            seq = ours[0]
            if row is None or row[0] != seq:
                yield Difference(seq, "no row")
                continue
            if row[:4] != ours[:4]:
                yield Difference(seq, "another header or hash")
            elif row[4:] == (None, None) != ours[4:]:
                yield Difference(seq, EMPTIED)
            elif row != ours:
                yield Difference(seq, "erased content" if ours[5] is None else "other content")
            row = next(theirs, None)
