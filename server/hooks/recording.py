"""What a hook writes."""

from collections.abc import Callable

from ...book import Book
from ...text.decoding import without_surrogates
from ...text.masking import mask_secrets
from .call import Call
from .giving import Given

_MOST_TURN_CHARS = 150_000

# Each runs once the call's turns are committed, if it had any.
AFTER_TURNS: tuple[Callable[[Book, Call], None], ...] = ()


def record(call: Call, given: Given) -> None:
    if not call.text.strip():
        return
    with Book(call.path) as book:
        book.record_turn(
            episode=call.episode,
            role="user" if call.moment == "prompt" else "assistant",
            text=call.text,
            project=call.project,
            user=call.user,
            actor=call.actor,
            source_class="tool_observed",
        )
        for job in AFTER_TURNS:
            job(book, call)


def storable(text: object) -> str:
    """Masked before it is cut, so that no secret is left half recognisable."""
    if not isinstance(text, str):
        return ""
    masked = mask_secrets(without_surrogates(text[: 2 * _MOST_TURN_CHARS]))
    if len(masked) <= _MOST_TURN_CHARS and len(text) <= 2 * _MOST_TURN_CHARS:
        return masked
    return f"{masked[:_MOST_TURN_CHARS]}\n[cut; the client's transcript has all of it]"
