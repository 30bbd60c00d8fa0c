"""Helpers that tests of several folders share."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest

import tallybook

ROOT = Path(__file__).resolve().parents[2]
TALLYBOOK = str(Path(sys.executable).with_name("tallybook"))


def shared(name):
    """A file that is kept beside the checkout. The test skips without it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"{name} is not beside the checkout")
    return path


def cli(*arguments, **options):
    command = [TALLYBOOK, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def sql(path, statement, *bindings):
    """Reach into the file as someone with write access could, past the triggers."""
    with closing(apsw.Connection(str(path))) as db:
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        return db.execute(statement, bindings).fetchall()


def raw_bytes(path):
    """The file and its WAL. Another process reads them, so that this one keeps its locks."""
    files = [name for name in (str(path), f"{path}-wal") if Path(name).exists()]
    code = "import sys\nfor n in sys.argv[1:]: sys.stdout.buffer.write(open(n, 'rb').read())"
    return subprocess.check_output([sys.executable, "-S", "-c", code, *files])


def verify(path, **options):
    with tallybook.open(path, read_only=True) as book:
        return book.verify(**options)


def rebuild_and_review(book):
    """Mend a ledger that a test damaged. The rebuild must have noticed."""
    book.dismiss(finding=book.rebuild().finding, reason="The test did it")


def check(report, check_id):
    return next(one for one in report.checks if one.id == check_id)


def codes(report, check_id=None):
    """The codes of a report's findings."""
    checks = [one for one in report.checks if check_id in (None, one.id)]
    return {finding.code for one in checks for finding in one.findings}
