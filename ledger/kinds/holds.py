"""The bodies of legal holds and retention rules.

Their names and words are the user's text, so they stand in the note that the header's `terms`
link names. Who asked and why stands in its `note`.
"""

from .base import Control


class HoldBody(Control, frozen=True, kw_only=True):
    """Nothing that its terms cover can be erased until a release names it."""

    KIND = "hold"

    selectors: tuple[str, ...]


class ReleaseBody(Control, frozen=True, kw_only=True):
    """Ends the holds that its header `releases`."""

    KIND = "hold_release"


class RetentionBody(Control, frozen=True, kw_only=True):
    """How long a project keeps a kind of record. Without `days` it only ends what it `replaces`."""

    KIND = "retention"

    record_kind: str | None = None
    days: int | None = None


BODIES = (HoldBody, ReleaseBody, RetentionBody)
