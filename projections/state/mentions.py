"""Finding the records whose text, in any field, holds a phrase."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from functools import partial
from itertools import islice

from ...ledger.base import progress
from ...ledger.event import Event
from ...ledger.scan import searched
from ...ledger.snapshot import Snapshot
from ...text.folding import Phrases, fold, words

_NOT_IN_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_AS_WORDS = bytes.maketrans(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ" + _NOT_IN_WORDS,
    b"abcdefghijklmnopqrstuvwxyz" + b" " * len(_NOT_IN_WORDS),
)
_ESCAPES = (b"\\n", b"\\t", b"\\r", b"\\b", b"\\f")
_PERCENT_ENCODED = re.compile(rb"%[0-9A-Fa-f]{2}")
_FEW_PHRASES = 16
_FIRST_CHARS = 3
_ENOUGH_CHARS = 48
_REPORT_EVERY = 16_384
_BODIES_AT_ONCE = 32


def mentioning(snapshot: Snapshot, phrases: Phrases, skip: Container[int] = ()) -> Iterator[Event]:
    """It reads every body, not the search index, which holds only some fields."""
    if not phrases:
        return
    search = partial(_candidates, snapshot, _Sieve(phrases))
    for seq in searched(snapshot, frozenset(phrases.squashed), search):
        if seq not in skip:
            event = snapshot.event(seq)
            if event.body is not None and phrases.found_in_any(event.body.user_text()):
                yield event


def _candidates(snapshot: Snapshot, sieve: "_Sieve", first: int) -> Iterator[int]:
    rows, passed = snapshot.unproved_record_bodies(first), 0
    while some := [*islice(rows, _BODIES_AT_ONCE)]:
        if not (passed := passed + _BODIES_AT_ONCE) % _REPORT_EVERY:
            progress.report("Looking for mentions", some[-1][0], snapshot.size)
        if not sieve.rules_out_all([stored for _, stored in some]):
            yield from [seq for seq, stored in some if sieve.may_hold(stored)]


def _unescaped(stored: bytes) -> bytes | None:
    """With spaces for JSON's escapes. None if some other spelling may hide a word."""
    if b"%" in stored and _PERCENT_ENCODED.search(stored):
        return None
    if b"\\" in stored:
        # The user's own backslashes may be JSON's escapes, which hide where words begin.
        if b"\\\\" in stored:
            return None
        for escape in _ESCAPES:
            stored = stored.replace(escape, b" ")
        if b"\\u" in stored:
            return None
    return stored


class _Sieve:
    """Rules most bodies out from their stored JSON, which has all the words of their fields."""

    def __init__(self, phrases: Phrases) -> None:
        self._ordered = sorted(phrases.squashed)
        is_few = len(self._ordered) <= _FEW_PHRASES
        self._few = [one.encode() for one in self._ordered] if is_few else []
        self._beginnings = {one[: n + 1] for one in self._ordered for n in range(_FIRST_CHARS)}

    def rules_out_all(self, bodies: list[bytes]) -> bool:
        """One test for many bodies, where they are all ASCII."""
        joined = b"".join(bodies) if self._few else b""
        if not (plain := joined.isascii() and _unescaped(joined)):
            return False
        squashed = plain.translate(_AS_WORDS, _NOT_IN_WORDS)
        return not any(phrase in squashed for phrase in self._few)

    def may_hold(self, body: bytes) -> bool:
        if (stored := _unescaped(body)) is None:
            return True
        is_ascii = stored.isascii()
        text = "" if is_ascii else stored.decode(errors="replace")
        if self._few:
            folded = stored if is_ascii else fold(text).encode()
            squashed = folded.translate(_AS_WORDS, _NOT_IN_WORDS)
            for phrase in self._few:
                if phrase in squashed:
                    break
            else:
                return False
        found = stored.translate(_AS_WORDS).decode().split() if is_ascii else words(text)
        for place, word in enumerate(found):
            if word[:_FIRST_CHARS] in self._beginnings and self._may_begin_at(found, place):
                return True
        return False

    def _may_begin_at(self, found: list[str], first: int) -> bool:
        joined = ""
        for place in range(first, len(found)):
            joined += found[place]
            nearest = bisect_left(self._ordered, joined)
            if nearest == len(self._ordered) or not self._ordered[nearest].startswith(joined):
                return False
            if self._ordered[nearest] == joined or len(joined) >= _ENOUGH_CHARS:
                return True
        return False
