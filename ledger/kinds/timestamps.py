"""The body of a timestamp: an outside authority's word on when a head existed."""

from .base import Body


class TimestampBody(Body, frozen=True, kw_only=True):
    """`response` is the authority's answer in DER, about the head with this `size` and `root`.

    It is not a control event: every reader loads those, and a schedule makes thousands of stamps.
    """

    KIND = "timestamp"
    STRUCTURAL = frozenset({"size", "root", "response"})

    size: int
    root: bytes
    response: bytes


BODIES = (TimestampBody,)
