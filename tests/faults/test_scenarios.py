"""A few seeds of each scenario that `scripts/faults` runs at length."""

import os
import re
import subprocess
import sys

import pytest

from support import ROOT

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the harness forks")

# How many seeds, or None for all. Hostile text is judged by a timer, so it is not here.
SHORT_RUNS = {
    "kills": 16,
    "power-loss": 8,
    "io-errors": 9,
    "full-disk": 8,
    "arrivals": 5,
    "custody": 3,
    "crowd": 1,
    "clock": 3,
    "home": 16,
    "columns": None,
    "bytes": 16,
    "limits": None,
    "arguments": 5,
}


def harness(*arguments, before=""):
    code = f"{before}\nfrom fault_harness.__main__ import main\nraise SystemExit(main())"
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")},
        capture_output=True,
        text=True,
        timeout=900,
    )


@pytest.mark.parametrize("scenario", SHORT_RUNS)
def test_no_promise_is_broken(scenario):
    runs = SHORT_RUNS[scenario]
    ran = harness(scenario, *(["--runs", runs] if runs else []))
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert " 0 failed" in ran.stdout


NO_SYNC = """
from tallybook.ledger.sqlite import file
prepare = file.prepare_for_writing
file.prepare_for_writing = lambda db: (prepare(db), db.pragma("synchronous", "OFF"))
"""
NO_FAILURES = """
from tallybook.audit.checks.check import Check
found = Check.found
# The scenario's ledger needs one failure, on `tags`, in order to hold a rebuild.
is_hidden = lambda problem, rest: problem.severity == "fail" and "tags" not in rest
Check.found = lambda self, problem, *rest: is_hidden(problem, rest) or found(self, problem, *rest)
"""
FLAWS = {"power-loss": NO_SYNC, "columns": NO_FAILURES}


@pytest.mark.parametrize("scenario", FLAWS)
def test_a_planted_flaw_is_found_and_its_seed_printed(scenario):
    ran = harness(scenario, "--runs", 4, before=FLAWS[scenario])
    assert ran.returncode == 1, ran.stdout + ran.stderr
    assert re.search(f"Replay: scripts/faults {scenario} --seed [0-3] --runs 1", ran.stdout)
