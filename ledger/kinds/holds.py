"""The bodies of legal holds and retention rules.

Their names and words are the user's text, so they stand in the note that the header's `terms`
link names. Who asked and why stands in its `note`.
"""

from typing import Self

from msgspec.structs import replace

from .base import Lasting, Original


class HoldBody(Lasting, frozen=True, kw_only=True):
    """Nothing that its terms cover can be erased until a release names it.

    `matched` has the seq of a record from each place that it covered when it was placed. The audit
    can then tell from headers alone that a held record was erased.
    """

    KIND = "hold"
    NEEDS_TERMS = True

    selectors: tuple[str, ...]
    matched: tuple[int, ...] = ()

    def carried(self, original: Original) -> Self:
        return replace(self, carried_from=original, matched=())


class ReleaseBody(Lasting, frozen=True, kw_only=True):
    """Ends the holds that its header `releases`."""

    KIND = "hold_release"


class RetentionBody(Lasting, frozen=True, kw_only=True):
    """How long a project keeps a kind of record. Without `days` it only ends what it `replaces`."""

    KIND = "retention"

    record_kind: str | None = None
    days: int | None = None


BODIES = (HoldBody, ReleaseBody, RetentionBody)
