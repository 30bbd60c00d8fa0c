"""The turns that a recall may return, in the order of their conversations."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

# A turn's sort key is one number: its episode, and below that its position in the ledger.
_POSITION_BITS = 32


class Episodes:
    """Turns are named by their places among the candidates."""

    def __init__(self, turns: Ints, episodes: NDArray[np.uint32], positions: Ints) -> None:
        """`turns` is ascending. The other two give each turn's episode and position."""
        self._turns, self._key_of = turns, episodes.astype(np.int64) << _POSITION_BITS | positions
        self._in_order, self._keys = turns, self._key_of
        if (self._keys[1:] < self._keys[:-1]).any():
            order = np.argsort(self._keys, kind="stable")
            self._in_order, self._keys = turns[order], self._keys[order]

    def beside(self, turns: Ints, distance: int) -> Ints:
        """The turn so many after each of these, or before it. -1 if its episode has none."""
        keys = self._keys_of(turns)
        at = np.searchsorted(self._keys, keys) + distance
        is_same = self._keys.take(at, mode="clip") >> _POSITION_BITS == keys >> _POSITION_BITS
        exists = is_same & (at >= 0) & (at < len(self._keys))
        return np.where(exists, self._in_order.take(at, mode="clip"), -1)

    def shared(self, turns: Ints, scores: Floats) -> tuple[Ints, Floats]:
        """Every turn in the episodes of these, each with the best of its episode's `scores`."""
        episodes, which = np.unique(self._keys_of(turns) >> _POSITION_BITS, return_inverse=True)
        best = np.zeros(len(episodes), np.float32)
        np.maximum.at(best, which, scores)
        starts = np.searchsorted(self._keys, episodes << _POSITION_BITS)
        ends = np.searchsorted(self._keys, (episodes + 1) << _POSITION_BITS)
        members = [self._in_order[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        return np.concatenate(members), np.repeat(best, ends - starts)

    def _keys_of(self, turns: Ints) -> Ints:
        return self._key_of[np.searchsorted(self._turns, turns)]
