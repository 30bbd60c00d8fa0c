"""The body of an extraction: which turns were read, and by what."""

from collections.abc import Sequence
from typing import Literal

from .base import Body

Extractor = Literal["rules", "callable", "command", "endpoint"]


class ExtractionBody(Body, frozen=True, kw_only=True):
    """It holds nothing that was said, so it outlives the records that it names."""

    KIND = "extraction"
    STRUCTURAL = frozenset(
        {"by", "instructions", "turns", "summarised", "failed", "wrote", "dropped"}
    )

    by: Extractor
    # The endpoint's model, the command's program or the callable's name. None for the rules.
    model: str | None = None
    # A BLAKE3 digest of the instructions and schema that the model was given.
    instructions: str | None = None
    turns: Sequence[str] = []
    summarised: Sequence[str] = []
    failed: Sequence[str] = []
    wrote: Sequence[str] = []
    dropped: int = 0

    def references(self) -> dict[str, Sequence[str]]:
        # A model still reads what only the rules have seen, so the header tells the two apart.
        done = "scanned" if self.by == "rules" else "read"
        return {
            done: self.turns,
            "summarised": self.summarised,
            "failed": self.failed,
            "wrote": self.wrote,
        }


BODIES = (ExtractionBody,)
