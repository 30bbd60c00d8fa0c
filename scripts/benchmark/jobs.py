"""Long work, each in a process of its own: no cache is warm, and its peak memory can be read."""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import apsw

import tallybook

from .settings import Settings
from .timing import clock, require

Job = Callable[..., None]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    # Processor time over wall-clock time.
    cores: float = 1


def run(settings: Settings, job: Job, *arguments: object) -> Cost:
    """Call a function of this module, with its arguments as text."""
    command = [sys.executable, "-P", "-m", __name__, str(settings.cpu_time), job.__name__]
    done = subprocess.run([*command, *map(str, arguments)], stdout=subprocess.PIPE)
    require(done.returncode == 0, f"the job {job.__name__} to succeed")
    return Cost(*json.loads(done.stdout.splitlines()[-1]))


def verify(path: str, arguments: str = "{}") -> None:
    """`arguments` are those of `Book.verify`, in JSON."""
    with tallybook.open(path, read_only=True) as book:
        _require_pass(book.verify(**json.loads(arguments)))


def audit_episode(path: str, episode: str) -> None:
    with tallybook.open(path, read_only=True) as book:
        _require_pass(book.verify(episode=episode))


def read_rows(path: str) -> None:
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as db:
        for _ in db.execute("SELECT * FROM events LEFT JOIN bodies USING (seq) ORDER BY seq"):
            pass


def export(path: str, file: str) -> None:
    _command("export", "--db", path, "--file", file)


def import_export(file: str, path: str) -> None:
    _command("import", "--db", path, file)


def erase(path: str, selector: str, value: str) -> None:
    with tallybook.open(path) as book:
        done = book.erase(ids=[value]) if selector == "id" else book.erase(user=value)
    require(done.receipt, "the erasure to end with a receipt")


def load_memory3l(path: str, facts: str, shape: str) -> None:
    from .audit_ledgers import SHAPES
    from .peer_memory3l import load

    load(Path(path), int(facts), SHAPES[shape])


def audit_memory3l(path: str, facts: str) -> None:
    from .peer_memory3l import audit

    audit(Path(path), int(facts))


def _command(*words: str) -> None:
    from tallybook.cli.main import main

    try:
        main(words)
    except SystemExit as end:
        require(not end.code, f"`tallybook {words[0]}` to succeed")


def _require_pass(report: tallybook.Report) -> None:
    failed = [check.id for check in report.checks if check.status == "fail"]
    require(not failed, f"a sound ledger, but these checks failed: {', '.join(failed)}")


def _peak_megabytes() -> float:
    """Of this process and its largest child together."""
    unit = 1 if sys.platform == "darwin" else 1024
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if (status := Path("/proc/self/status")).exists():
        # On Linux, ru_maxrss starts from the peak of the process that started this one.
        own = int(status.read_text().partition("VmHWM:")[2].split()[0])
    return (own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * unit / 1e6


if __name__ == "__main__":
    cpu_time, job = sys.argv[1] == "True", globals()[sys.argv[2]]
    if job in (load_memory3l, audit_memory3l):
        sys.path.append(os.environ["BENCH_PEERS"])
        import_module(".peer_memory3l", __package__)
    elif job is verify:
        # On neither side is importing the code part of the work. Tallybook defers these two.
        import_module("tallybook.book")
        import_module("tallybook.memory.compliance.full_report")
    began = {is_cpu: clock(is_cpu) for is_cpu in (False, True)}
    job(*sys.argv[3:])
    taken = {is_cpu: clock(is_cpu) - start for is_cpu, start in began.items()}
    print(json.dumps([taken[cpu_time], _peak_megabytes(), taken[True] / taken[False]]))
