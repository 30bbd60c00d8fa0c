"""Kills, power loss, I/O errors and a full disk, at a seeded moment of a seeded plan."""

import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import apsw

import tallybook

from . import workload
from .disk import CHANGES, Disk
from .trial import Child, Scenario, Site, in_child, require

_PLANS_FOR_EACH_TARGET = 5
# Each plan has two steps before the one that is hit, and two after it.
_HIT = 2
_OTHER_CAUSES = (
    tallybook.IntegrityError,
    tallybook.InvalidInput,
    tallybook.NotFound,
    tallybook.Conflict,
)


class _Crash(Scenario):
    targets: tuple[str, ...] = workload.KINDS
    # The calls to the disk at which the fault can strike.
    calls = CHANGES

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        workload.begin(site)
        self._plans = _PLANS_FOR_EACH_TARGET * len(self.targets)
        self._rehearsed: dict[int, tuple[Counter[str], float]] = {}

    def strike(self, disk: Disk, call: str, dice: random.Random) -> None:
        raise NotImplementedError

    def arm(self, disk: Disk, seed: int) -> None:
        dice, counts = random.Random(seed), self._rehearsed[seed % self._plans][0]
        disk.fail_from(counts, self.calls, dice, partial(self.strike, disk, dice=dice))

    def prepare(self, seed: int) -> None:
        if not self._rehearsed:
            workload.warm_up(self.site)
        if seed % self._plans not in self._rehearsed:
            self.site.reset()
            self._rehearsed[seed % self._plans] = in_child(partial(self._rehearse, seed))

    def trial(self, seed: int) -> str:
        steps = self._steps(seed)
        child = Child(partial(self._suffer, steps, seed))
        outcomes = child.messages(may_die_of=(signal.SIGKILL, signal.SIGALRM))
        died = len(outcomes) <= len(steps)
        acknowledged = [*outcomes, False]
        workload.require_recovery(self.site, workload.possible(steps, acknowledged))
        self._require_whole_backups(steps, acknowledged)
        if died:
            return f"died in {[*(step.kind for step in steps), 'close'][len(outcomes)]}"
        return "carried on" if all(outcomes) else f"clear error from {steps[_HIT].kind}"

    def _steps(self, seed: int) -> list[workload.Step]:
        dice = random.Random(seed % self._plans)
        kinds = dice.choices(workload.KINDS, (4, 3, 3, 1, 1, 1, 0, 1), k=_HIT + 2)
        kinds.insert(_HIT, self.targets[seed % len(self.targets)])
        steps = workload.plan(dice, kinds)
        workload.write_sources(self.site, steps)
        return steps

    def _rehearse(self, seed: int) -> tuple[Counter[str], float]:
        """The calls and the seconds that the step takes when nothing goes wrong."""
        steps, disk, counts = self._steps(seed), Disk(), Counter[str]()
        with tallybook.open(self.site.path) as book:
            for step in steps[:_HIT]:
                step.run(book)
            disk.before = lambda call: counts.update([call])
            started = time.process_time()
            steps[_HIT].run(book)
            return counts.copy(), time.process_time() - started

    def _suffer(self, steps: list[workload.Step], seed: int, send: Callable[[Any], None]) -> None:
        disk = Disk()
        with tallybook.open(self.site.path) as book:
            for number, step in enumerate(steps):
                if number == _HIT:
                    self.arm(disk, seed)
                is_acknowledged = False
                try:
                    step.run(book)
                    is_acknowledged = True
                except tallybook.Error as cause:
                    self.judge(cause, is_hit=number == _HIT)
                send(is_acknowledged)
                if number == _HIT:
                    self.relent(disk)
            self.at_end(disk, seed)
        send(True)

    def judge(self, cause: tallybook.Error, *, is_hit: bool) -> None:
        raise cause

    def relent(self, disk: Disk) -> None:
        pass

    def at_end(self, disk: Disk, seed: int) -> None:
        """A fault that has not struck by now strikes while the book is closed."""
        disk.before = partial(self.strike, disk, dice=random.Random(seed))

    def _require_whole_backups(self, steps: list[workload.Step], acknowledged: list[bool]) -> None:
        for step, is_certain in zip(steps, acknowledged, strict=False):
            copy = self.site.folder / f"{step.name}.backup"
            if step.kind == "backup" and (is_certain or copy.exists()):
                with tallybook.open(copy, read_only=True) as book:
                    require(book.verify().verdict != "fail", "a backup is half written")


class Kills(_Crash):
    """Half strike at a call to the disk, and half at any instruction, by a timer."""

    runs = 1000

    def arm(self, disk: Disk, seed: int) -> None:
        dice = random.Random(-seed)
        if dice.random() < 0.5:
            super().arm(disk, seed)
        else:
            # Nothing handles the signal, so it ends the process as SIGKILL does.
            seconds = self._rehearsed[seed % self._plans][1]
            signal.setitimer(signal.ITIMER_REAL, dice.uniform(1e-6, seconds))

    def strike(self, disk: Disk, call: str, dice: random.Random) -> None:
        os.kill(os.getpid(), signal.SIGKILL)


class PowerLoss(_Crash):
    runs = 300

    def strike(self, disk: Disk, call: str, dice: random.Random) -> None:
        disk.lose_power(dice)
        os.kill(os.getpid(), signal.SIGKILL)


class _Survivable(_Crash):
    """The disk recovers after the step, and the same open book must then work again."""

    def judge(self, cause: tallybook.Error, *, is_hit: bool) -> None:
        require(is_hit, f"a step failed after the disk had recovered: {cause}")
        require(not isinstance(cause, _OTHER_CAUSES), f"a failing disk was reported as {cause!r}")

    def relent(self, disk: Disk) -> None:
        disk.before = lambda call: None

    def at_end(self, disk: Disk, seed: int) -> None:
        pass


def _refuse_changes(call: str) -> None:
    if call in CHANGES:
        raise apsw.IOError("disk I/O error")


class IOErrors(_Survivable):
    runs = 300
    targets = (*workload.KINDS, "verify")
    calls = CHANGES | {"read"}

    def strike(self, disk: Disk, call: str, dice: random.Random) -> None:
        """Once, or from here on for every change, as a disk that has turned read-only."""
        self.relent(disk)
        if dice.random() < 0.4:
            disk.before = _refuse_changes
        raise apsw.IOError("disk I/O error")


class FullDisk(_Survivable):
    runs = 200
    calls = frozenset({"grow", "write"})

    def strike(self, disk: Disk, call: str, dice: random.Random) -> None:
        if call == "grow":
            raise apsw.FullError("database or disk is full")
