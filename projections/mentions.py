"""Finding the records whose text, in any field, holds a phrase."""

from collections.abc import Container, Iterator

from ..ledger.event import Event
from ..ledger.snapshot import Snapshot
from .text import Phrases

_LOWER_CASE = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ", b"abcdefghijklmnopqrstuvwxyz")
_NOT_IN_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_FEW_PHRASES = 32


def mentioning(snapshot: Snapshot, phrases: Phrases, skip: Container[int] = ()) -> Iterator[Event]:
    """It reads every body, not the search index, which holds only some fields."""
    if not phrases:
        return
    few = (
        [one.encode() for one in phrases.squashed] if len(phrases.squashed) <= _FEW_PHRASES else []
    )
    for seq, stored in snapshot.unproved_bodies():
        if seq in skip:
            continue
        # Plain ASCII with no escapes can be ruled out without being parsed.
        if few and stored.isascii() and b"\\" not in stored:
            squashed = stored.translate(_LOWER_CASE, _NOT_IN_WORDS)
            if not any(phrase in squashed for phrase in few):
                continue
        event = snapshot.event(seq)
        if event.body is not None and phrases.found_in_any(event.body.user_text()):
            yield event
