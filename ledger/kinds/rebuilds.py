"""The body of the event that a rebuild leaves when it had something to put right."""

from .base import Control


class RebuildBody(Control, frozen=True, kw_only=True):
    """Its header links to the first of the records whose rows `differed`.

    `differences` counts them by what was wrong and where, such as "missing from records".
    """

    KIND = "rebuild"

    differences: dict[str, int]
    via: str


BODIES = (RebuildBody,)
