"""Picking the highest of many scores without sorting them all."""

import numpy as np

from .candidates import Floats, Ints

_GROUP_SIZE = 32


def best_places(scores: Floats, most: int | None) -> Ints:
    """The places that scored, best first, and among equals newest first."""
    groups, floor = len(scores) // _GROUP_SIZE, np.float32(0)
    if most and most <= groups:
        # Deal the scores into groups and take each group's highest. The `most`-th highest of those
        # is a floor: at least `most` scores reach it, and not many more are above it.
        highest = scores[: groups * _GROUP_SIZE].reshape(_GROUP_SIZE, groups).max(axis=0)
        floor = np.sort(highest)[-most]
    places = np.flatnonzero(scores > floor)
    if most and len(places) > most:
        floor = np.sort(scores[places])[-most]
        places = places[scores[places] >= floor]
    elif most and floor:
        places = np.concatenate((places, np.flatnonzero(scores == floor)[-most:]))
    return places[np.lexsort((-places, -scores[places]))][:most]


def best_among(places: Ints, scores: Floats, most: int | None) -> Ints:
    """The same for some places, given the score of each."""
    order = np.argsort(places)
    return places[order][best_places(scores[order], most)]
