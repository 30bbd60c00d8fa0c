"""Timing rivals in turns, so that a slow spell of the machine falls on all of them."""

import os
import time
from collections.abc import Callable, Mapping
from random import Random
from statistics import median
from typing import TypeVar

K = TypeVar("K")


def clock(cpu_time: bool) -> float:
    if not cpu_time:
        return time.perf_counter()
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def medians(
    rivals: Mapping[K, Callable[[int], object]], samples: int, cpu_time: bool = False
) -> dict[K, float]:
    """Each rival gets the round's number. Round 0 warms up and is not counted."""
    seconds: dict[K, list[float]] = {name: [] for name in rivals}
    for number in range(samples + 1):
        # In any fixed order, one rival would always find the processor's caches warmer.
        for name in Random(number).sample(list(rivals), len(rivals)):
            # Otherwise one rival's sync would also wait for what the other left unwritten.
            os.sync()
            began = clock(cpu_time)
            rivals[name](number)
            seconds[name].append(clock(cpu_time) - began)
    return {name: median(taken[1:]) for name, taken in seconds.items()}


def require(holds: object, expectation: str) -> None:
    """A wrong answer, however fast, is no result."""
    if not holds:
        raise SystemExit(f"The benchmark stopped: it expected {expectation}.")
