"""A kill or a power loss while a ledger's file comes into being, or replaces a ruined one."""

import os
import random
import shutil
import signal
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import tallybook

from . import workload
from .disk import CHANGES, Disk
from .trial import Child, Scenario, Site, in_child

_WAYS = (
    "creating a ledger",
    "creating a ledger where one was lost",
    "importing a ledger export",
    "restoring a lost ledger",
    "restoring a ruined ledger",
)


class Arrivals(Scenario):
    """The user then runs the same command again, unless it had got far enough."""

    runs = 200

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        workload.begin(site)
        erasure = workload.Step("erase", "late", "ana")
        with tallybook.open(site.path) as book:
            erasure.run(book)
            book.export(file=site.folder / "ledger.jsonl")
        self._restored = erasure.after(workload.START)
        self._rehearsed: dict[str, Counter[str]] = {}

    def prepare(self, seed: int) -> None:
        if (way := _WAYS[seed % len(_WAYS)]) not in self._rehearsed:
            self.site.reset()
            self._rehearsed[way] = in_child(partial(self._rehearse, way))

    def trial(self, seed: int) -> str:
        way = _WAYS[seed % len(_WAYS)]
        self._clear_the_way(way)
        is_done = Child(partial(self._suffer, way, seed)).messages(may_die_of=[signal.SIGKILL])
        if not is_done and not (way.startswith("importing") and self.site.path.exists()):
            self._arrive(way)
        expected = workload.State() if way.startswith("creating") else self._restored
        # A kill between the first commit and its witness leaves nothing to compare with, yet.
        workload.require_recovery(self.site, {expected}, but=["unanchored"])
        return f"{'finished' if is_done else 'died in'} {way}"

    def _clear_the_way(self, way: str) -> None:
        if way == "restoring a ruined ledger":
            self.site.path.write_bytes(self.site.path.read_bytes()[:1000])
        else:
            self.site.path.unlink()
        if way == "creating a ledger":
            shutil.rmtree(self.site.home)

    def _arrive(self, way: str) -> None:
        path, folder = self.site.path, self.site.folder
        if way.startswith("creating"):
            tallybook.open(path).close()
        elif way.startswith("importing"):
            tallybook.import_ledger(folder / "ledger.jsonl", path)
        else:
            tallybook.restore_to(path, file=folder / "start.backup")

    def _rehearse(self, way: str) -> Counter[str]:
        self._clear_the_way(way)
        disk, counts = Disk(), Counter[str]()
        disk.before = lambda call: counts.update([call])
        self._arrive(way)
        return counts

    def _suffer(self, way: str, seed: int, send: Callable[[Any], None]) -> None:
        disk, dice = Disk(), random.Random(seed)

        def die(call: str) -> None:
            if dice.random() < 0.5:
                disk.lose_power(dice)
            os.kill(os.getpid(), signal.SIGKILL)

        disk.fail_from(self._rehearsed[way], CHANGES, dice, die)
        self._arrive(way)
        send(True)
