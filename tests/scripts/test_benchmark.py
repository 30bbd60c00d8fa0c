import os
import subprocess
import sys

import pytest

import tallybook
from support import ROOT


@pytest.mark.skipif(os.name != "posix", reason="The benchmark reads POSIX resource usage.")
def test_every_part_runs_at_a_tiny_size(tmp_path, monkeypatch):
    sizes = ["--sizes", "200", "400", "--facts", "200", "--records", "200", "--repeats", "0"]
    done = subprocess.run(
        [ROOT / "scripts" / "bench", "--no-peers", "--keep", tmp_path / "kept", *sizes],
        env={**os.environ, "BENCH_PYTHON": sys.executable},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    tables = [part.strip().splitlines()[2:] for part in done.stdout.split("### ")[1:]]
    assert [len(table) - 2 for table in tables] == [15, 6, 8, 8, 5, 4, 1, 10, 3, 4, 2]
    assert all(len({line.count("|") for line in table}) == 1 for table in tables)
    assert done.stdout.count("not run") == 9
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "kept" / "home"))
    with tallybook.open(tmp_path / "kept" / "conversations-400.db", read_only=True) as book:
        assert book.verify(project="default").verdict == "pass"


def test_the_part_for_several_hosts_runs_at_a_tiny_size(postgres):
    flags = ["--no-peers", "--parts", "hosts", "--facts", "200", "--repeats", "0"]
    done = subprocess.run(
        [ROOT / "scripts" / "bench", *flags],
        env={**os.environ, "BENCH_PYTHON": sys.executable},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert (done.stdout.count("\n|"), "With 201 events" in done.stdout) == (8, True)
