"""Run the scenarios, tally what happened, and print the seed of any failure."""

import argparse
import logging
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path

from .trial import Broken, Scenario, Site, in_child

SCENARIOS = {
    "kills": "crashes.Kills",
    "power-loss": "crashes.PowerLoss",
    "io-errors": "crashes.IOErrors",
    "full-disk": "crashes.FullDisk",
    "arrivals": "arrivals.Arrivals",
    "custody": "custody.Custody",
    "crowd": "crowd.Crowd",
    "hosts": "hosts.Hosts",
    "clock": "surroundings.BackwardClock",
    "home": "surroundings.TroubledHome",
    "columns": "damage.EveryColumn",
    "cells": "damage.EveryCell",
    "bytes": "damage.FlippedBytes",
    "limits": "limits.PastTheLimits",
    "arguments": "limits.OddArguments",
    "hostile-text": "hostile_text.HostileText",
}


def run(name: str, first_seed: int, runs: int | None) -> int:
    """Returns how many seeds failed."""
    module, _, class_name = SCENARIOS[name].partition(".")
    started, tally, failures = time.monotonic(), Counter[str](), 0
    with tempfile.TemporaryDirectory(prefix="tallybook-faults-") as scratch:
        site = Site(Path(scratch).resolve())
        scenario: Scenario = getattr(import_module(f".{module}", __package__), class_name)(site)
        site.keep()
        seeds = range(first_seed, first_seed + (runs or scenario.runs))
        for seed in seeds:
            try:
                scenario.prepare(seed)
                site.reset()
                tally[in_child(partial(scenario.trial, seed))] += 1
            except Broken as cause:
                failures += 1
                print(f"FAILED {name}, seed {seed}: {cause}")
                print(f"  Replay: scripts/faults {name} --seed {seed} --runs 1", flush=True)
    print(f"{name}: {len(seeds)} seeds, {failures} failed, {time.monotonic() - started:.0f} s")
    for outcome, count in sorted(tally.items()):
        print(f"  {count:6} {outcome}")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("scenario", nargs="*", help=f"default: all of {', '.join(SCENARIOS)}")
    parser.add_argument("--seed", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--runs", type=int, help="how many seeds (default: the long run)")
    options = parser.parse_args()
    if unknown := set(options.scenario) - SCENARIOS.keys():
        parser.error(f"no scenario {unknown.pop()!r}. Choose from: {', '.join(SCENARIOS)}")
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be 1 or more")
    logging.getLogger("tallybook").setLevel(logging.ERROR)
    names = options.scenario or SCENARIOS
    return 1 if sum(run(name, options.seed, options.runs) for name in names) else 0


if __name__ == "__main__":
    sys.exit(main())
