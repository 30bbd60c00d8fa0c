"""What the scenarios share: a scratch place, child processes, and the shape of a failure."""

import os
import pickle
import resource
import shutil
import signal
import sys
import traceback
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import tallybook

_HUNG_SECONDS = 300


class Broken(Exception):
    """A promise did not hold."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Broken(otherwise)


class Site:
    """A ledger and its home, which can be put back as they were.

    The witness knows a ledger by its path, so every trial runs at the same one.
    """

    def __init__(self, scratch: Path) -> None:
        self.folder, self._kept = scratch / "site", scratch / "kept"
        self.path, self.home = self.folder / "book.db", self.folder / "home"
        self.folder.mkdir()
        os.environ["TALLYBOOK_HOME"] = str(self.home)
        # No embedding model is found there, so results do not depend on the machine.
        os.environ["HF_HUB_CACHE"] = str(scratch / "models")

    def keep(self) -> None:
        shutil.copytree(self.folder, self._kept)

    def reset(self) -> None:
        shutil.rmtree(self.folder)
        shutil.copytree(self._kept, self.folder)


class Scenario:
    """It is set up once. Each seed then runs in a process forked from that warm one."""

    # How many seeds the long run tries.
    runs: int

    def __init__(self, site: Site) -> None:
        self.site = site

    def prepare(self, seed: int) -> None:
        """Work that later seeds can reuse, so it runs before the fork."""

    def trial(self, seed: int) -> str:
        """Raise if a promise is broken. Otherwise say what happened, for the tally."""
        raise NotImplementedError


class Child:
    """A function in a forked process. No ledger may be open across the fork."""

    def __init__(self, function: Callable[[Callable[[Any], None]], object]) -> None:
        """The function gets a way to send messages, which outlive its sudden death."""
        sys.stdout.flush()
        reading, writing = os.pipe()
        self._id = os.fork()
        if self._id:
            os.close(writing)
            self._pipe = os.fdopen(reading, "rb")
            return
        pipe = os.fdopen(writing, "wb")

        def send(message: Any) -> None:
            pipe.write(pickle.dumps(message))
            pipe.flush()

        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_HUNG_SECONDS)
            function(send)
        except Broken as cause:
            send(cause)
        except BaseException:
            send(Broken(traceback.format_exc(-8)))
        finally:
            os._exit(0)

    def messages(self, *, may_die_of: Container[int] = ()) -> list[Any]:
        """Wait for its end. What it raised is raised here."""
        received = []
        with self._pipe:
            while self._pipe.peek(1):
                received.append(pickle.load(self._pipe))
        status = os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])
        if received and isinstance(received[-1], Broken):
            raise received[-1]
        if status and -status not in may_die_of:
            raise Broken(f"the process died: {signal.strsignal(abs(status))}")
        return received


def in_child(function: Callable[[], Any]) -> Any:
    return Child(lambda send: send(function())).messages()[0]


def cap(*, more_bytes: int, cpu_seconds: int) -> None:
    """For the rest of this process. Only Linux says how much memory it has mapped already."""
    used = int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + 1
    resource.setrlimit(resource.RLIMIT_CPU, (used + cpu_seconds, used + cpu_seconds + 1))
    if (sizes := Path("/proc/self/statm")).exists():
        most = int(sizes.read_text().split()[0]) * resource.getpagesize() + more_bytes
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


def findings(path: Path, **options: Any) -> dict[str, str]:
    """The severity of each code that `verify` reports."""
    with tallybook.open(path, read_only=True) as book:
        report = book.verify(**options)
    return {one.code: one.severity for check in report.checks for one in check.findings}


def require_no_alarm(path: Path, *, but: Container[str] = (), **options: Any) -> None:
    alarms = [code for code in findings(path, **options) if code not in but]
    require(not alarms, f"verify raised a false alarm: {alarms}")
