"""A coding agent's message as it is stored, whether a hook or an import brings it."""

from .decoding import without_surrogates
from .masking import mask_secrets

_MOST_TURN_CHARS = 150_000
CUT = "\n[cut; the client's transcript has all of it]"


def storable(text: str) -> str:
    """Masked before it is cut, so that no secret is left half recognisable."""
    masked = mask_secrets(without_surrogates(text[: 2 * _MOST_TURN_CHARS]))
    if len(masked) <= _MOST_TURN_CHARS and len(text) <= 2 * _MOST_TURN_CHARS:
        return masked
    return masked[:_MOST_TURN_CHARS] + CUT


def session_mark(session: str, number: int) -> str:
    """The idempotency key of the first turn that a hook records of a session.

    Its hash outlives erasure, so an import can tell that the session was erased. `number` counts
    how often the session was erased whole before.
    """
    return f"tallybook/hook/{session}/{number}"
