"""How strong use has made a record, or the link between two. It is worked out when read."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from ...ledger.base.clock import DAY

# When, the reinforcement's seq, and whether it helped.
Use = tuple[int, int, int]
Tier = Literal["working", "session", "long_term"]

FADED_BELOW = 0.1
_STEP = 0.4
_HALF_LIFE = 14 * DAY
_LASTING_HALF_LIFE = 365 * DAY
_SESSION_USES, _LASTING_USES = 2, 5


class Strength(msgspec.Struct, frozen=True):
    """`value` runs from -1, always misleading, to 1. `net_uses` is helpful less unhelpful ones."""

    value: float = 0.0
    net_uses: int = 0

    @property
    def is_lasting(self) -> bool:
        return self.net_uses >= _LASTING_USES and self.value >= FADED_BELOW

    @property
    def tier(self) -> Tier:
        if self.is_lasting:
            return "long_term"
        is_in_use = self.net_uses >= _SESSION_USES and self.value >= FADED_BELOW
        return "session" if is_in_use else "working"

    def after_idling(self, microseconds: int) -> float:
        half_life = _LASTING_HALF_LIFE if self.is_lasting else _HALF_LIFE
        return float(self.value * 0.5 ** (microseconds / half_life))


def strength_at(uses: Sequence[Use], at: int) -> Strength:
    """Each use closes part of the gap to 1, or to -1 if it misled. Idle time halves it."""
    strength, last = Strength(), uses[0][0] if uses else at
    for when, _, helpful in uses:
        value, goal = strength.after_idling(when - last), 1 if helpful else -1
        strength, last = Strength(value + _STEP * (goal - value), strength.net_uses + goal), when
    return Strength(strength.after_idling(at - last), strength.net_uses)
