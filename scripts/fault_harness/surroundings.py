"""A clock that steps backwards, and a home that is lost, damaged or cannot be written."""

import os
import random
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unittest import mock

import tallybook

from . import workload
from .trial import Scenario, Site, findings, require, require_no_alarm

_NOBODY = 65_534


class _Working(Scenario):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        workload.begin(site)

    def prepare(self, seed: int) -> None:
        if not hasattr(self, "_is_warm"):
            workload.warm_up(self.site)
            self._is_warm = True

    def plan(self, dice: random.Random) -> list[workload.Step]:
        steps = workload.plan(dice, dice.choices(workload.KINDS, (5, 2, 3, 1, 1, 1, 1, 1), k=6))
        workload.write_sources(self.site, steps)
        return steps


class BackwardClock(_Working):
    runs = 100

    def trial(self, seed: int) -> str:
        dice = random.Random(seed)
        steps, now = self.plan(dice), time.time_ns()

        def unsteady() -> int:
            nonlocal now
            now -= dice.choice((-(10**6), 0, 10**3, 10**9, 3600 * 10**9, 10**15))
            return now

        with mock.patch("time.time_ns", unsteady), tallybook.open(self.site.path) as book:
            for done, step in enumerate(steps, 1):
                step.run(book)
                workload.require_one_of(
                    workload.possible(steps, [True] * done), workload.held(book)
                )
            self._require_newest_wins(book)
            times = [event.recorded_at for event in book.events(limit=1000).items]
            require(times == sorted(times), "the events' times run backwards")
            # By a clock that is days behind, the events are in the future, and `verify` says so.
            require_no_alarm(self.site.path, but=("dated_in_future",))
        workload.require_recovery(self.site, workload.possible(steps, [True] * len(steps)))
        return "every write was read back in order"

    @staticmethod
    def _require_newest_wins(book: tallybook.Book) -> None:
        for value in range(3):
            fact = book.record_fact(key="count", value=value, sources=["a test"])
            read = [one.value for one in book.current(key="count").items]
            require(read == [value], f"wrote {value} and read {read}")
        book.retract(id=fact.id)
        require(not book.current(key="count").items, "a retracted fact is current")


def _make_unwritable(home: Path) -> None:
    for one in (home, *home.rglob("*")):
        one.chmod(0o500 if one.is_dir() else 0o400)


def _remove_witness(home: Path) -> None:
    for one in home.glob("witness.db*"):
        one.unlink()


def _spoil_witness(home: Path) -> None:
    _remove_witness(home)
    (home / "witness.db").write_bytes(b"not a database " * 600)


def _empty_keys(home: Path) -> None:
    for one in (home / "keys").iterdir():
        one.write_bytes(b"")


def _replace_by_file(home: Path) -> None:
    shutil.rmtree(home)
    home.touch()


# With each, whether every step must still succeed.
_TROUBLES: dict[str, tuple[Callable[[Path], object], bool]] = {
    "lost": (shutil.rmtree, True),
    "keys lost": (lambda home: shutil.rmtree(home / "keys"), True),
    "keys emptied": (_empty_keys, True),
    "witness lost": (_remove_witness, True),
    "witness spoiled": (_spoil_witness, False),
    "unwritable": (_make_unwritable, False),
    "unreadable": (lambda home: home.chmod(0), False),
    "a file in its place": (_replace_by_file, False),
}
# What `verify` rightly warns of when the home is not the one that wrote the ledger.
_TRUE_WARNINGS = ("unanchored", "taken_over", *workload.UNFINISHED)


class TroubledHome(_Working):
    runs = 20 * len(_TROUBLES)

    def trial(self, seed: int) -> str:
        dice, name = random.Random(seed), list(_TROUBLES)[seed % len(_TROUBLES)]
        steps, (cause_trouble, must_succeed) = self.plan(dice), _TROUBLES[name]
        self._stop_being_root()
        acknowledged = [True]
        book = tallybook.open(self.site.path)
        steps[0].run(book)
        if is_reopened := dice.random() < 0.5:
            book.close()
        cause_trouble(self.site.home)
        try:
            with tallybook.open(self.site.path) if is_reopened else book as book:
                acknowledged += [self._attempt(step, book, must_succeed) for step in steps[1:]]
                states = workload.possible(steps, acknowledged)
                workload.require_one_of(states, workload.held(book))
            found = findings(self.site.path)
        finally:
            with suppress(OSError):
                for one in (self.site.home, self.site.home / "keys"):
                    one.chmod(0o700)
        alarms = {c: s for c, s in found.items() if s == "fail" or c not in _TRUE_WARNINGS}
        require(not alarms, f"with the home {name}, verify raised a false alarm: {alarms}")
        return f"{name}: {'every step worked' if all(acknowledged) else 'some clear errors'}"

    @staticmethod
    def _attempt(step: workload.Step, book: tallybook.Book, must_succeed: bool) -> bool:
        try:
            step.run(book)
        except tallybook.Error as cause:
            is_clear = "witness" in str(cause) or "TALLYBOOK_HOME" in str(cause)
            # A key can be rotated only by a home that holds it.
            may_fail = not must_succeed or step.kind == "rotate_key"
            require(is_clear and may_fail, f"{step.kind} failed: {cause!r}")
            require(not isinstance(cause, tallybook.IntegrityError), f"a false alarm: {cause}")
            return False
        return True

    def _stop_being_root(self) -> None:
        """Permissions do not bind root. This process ends with the trial."""
        if os.geteuid() == 0:
            folder = self.site.folder
            folder.parent.chmod(0o711)
            for one in (folder, *folder.rglob("*")):
                os.chown(one, _NOBODY, _NOBODY)
            os.setgid(_NOBODY)
            os.setuid(_NOBODY)
