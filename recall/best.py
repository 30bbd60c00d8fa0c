"""Picking the highest of many scores without sorting them all."""

import numpy as np

from .candidates import Floats, Ints

_GROUP_SIZE = 32


def top_places(scores: Floats, most: int) -> Ints:
    """The `most` best of the places that scored, ascending. Among equals, the newest are taken."""
    groups, floor = len(scores) // _GROUP_SIZE, np.float32(0)
    if most <= groups:
        # Deal the scores into groups and take each group's highest. The `most`-th highest of those
        # is a floor: at least `most` scores reach it, and usually not many more.
        highest = scores[: groups * _GROUP_SIZE].reshape(_GROUP_SIZE, groups).max(axis=0)
        floor = np.sort(highest)[-most]
    places = (scores >= floor if floor else scores > 0).nonzero()[0]
    if len(places) <= most:
        return places
    values = scores[places]
    lowest = np.sort(values)[-most]
    is_taken, tied = values > lowest, (values == lowest).nonzero()[0]
    is_taken[tied[np.count_nonzero(is_taken) - most :]] = True
    return np.compress(is_taken, places)


def best_places(scores: Floats, most: int | None) -> Ints:
    """The same, best first, and among equals newest first."""
    places = top_places(scores, most or len(scores) + 1)
    return places[scores[places].argsort(kind="stable")[::-1]]
