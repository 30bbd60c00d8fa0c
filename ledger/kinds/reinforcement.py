"""The body of a reinforcement: records were used together, and helped or did not."""

from collections.abc import Sequence

from .base import Body


class ReinforcementBody(Body, frozen=True, kw_only=True):
    """It holds no user text, so it can outlive any of its records and still count for the rest."""

    KIND = "reinforcement"
    STRUCTURAL = frozenset({"used", "helpful", "token_id"})

    used: Sequence[str]
    helpful: bool = True
    # The named token that reported it. Its name would be user text.
    token_id: str | None = None

    def references(self) -> dict[str, Sequence[str]]:
        return {"used": self.used}


BODIES = (ReinforcementBody,)
