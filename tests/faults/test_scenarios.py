"""A few seeds of each scenario that `scripts/faults` runs at length."""

import os
import subprocess
import sys

import pytest

from support import ROOT

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the harness forks")

# The first seed, and how many. Text that takes long is judged by a timer, so it is not here.
SHORT_RUNS = {
    "kills": (0, 24),
    "power-loss": (0, 16),
    "io-errors": (0, 16),
    "full-disk": (0, 8),
    "arrivals": (0, 10),
    "crowd": (0, 1),
    "clock": (0, 4),
    "home": (0, 16),
    "columns": (0, None),
    "bytes": (0, 24),
    "limits": (0, None),
    "arguments": (0, 10),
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
    seed, runs = SHORT_RUNS[scenario]
    ran = harness(scenario, "--seed", seed, *(["--runs", runs] if runs else []))
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert " 0 failed" in ran.stdout


NO_SYNC = """
from tallybook.ledger import file
prepare = file.prepare_for_writing
file.prepare_for_writing = lambda db: (prepare(db), db.pragma("synchronous", "OFF"))
"""
NO_REPLAY = """
from tallybook.audit.checks.replay import Replay
Replay.finish = lambda self: None
"""


@pytest.mark.parametrize(
    ("flaw", "scenario", "seed"), [(NO_SYNC, "power-loss", 0), (NO_REPLAY, "columns", 0)]
)
def test_a_planted_flaw_is_found_and_its_seed_printed(flaw, scenario, seed):
    ran = harness(scenario, "--seed", seed, "--runs", 2, before=flaw)
    assert ran.returncode == 1, ran.stdout + ran.stderr
    assert f"Replay: scripts/faults {scenario} --seed {seed} --runs 1" in ran.stdout
