"""Text as search and erasure compare it: without case, accents, width or Unicode form."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate

# Scripts written without spaces between words: Thai, Lao, Khmer, Myanmar, Han, kana; and Hangul,
# whose words carry their particles.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
_PLAIN_LETTERS = {"ø": "o", "đ": "d", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe", "ς": "σ", "ـ": ""}
_MANY_MARKS = re.compile(r"([^\w\x00-\x7f]{32})")
# One character as JSON escapes it, as in a tool's output. JSON within JSON doubles the backslash.
JSON_ESCAPES = (
    r"\\{1,4}(?:u[Dd][89ABab][0-9A-Fa-f]{2}\\{1,4}u[0-9A-Fa-f]{4}|u[0-9A-Fa-f]{4}|[bfnrt])"
)
_ASCII_WORD = re.compile("[a-z0-9]+")


class _Folding(dict[int, str]):
    """A `str.translate` table that fills itself as characters are met."""

    def __missing__(self, point: int) -> str:
        parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(point)).casefold())
        self[point] = folded = "".join(map(_plain, parts))
        return folded


def _plain(char: str) -> str:
    point, category = ord(char), unicodedata.category(char)
    # Kana voicing and the vowel signs of South and South-East Asia are letters, not accents.
    is_accent = category == "Mn" and not (0x0900 <= point < 0x1AB0 or 0x3099 <= point <= 0x309A)
    if is_accent or (category == "Cf" and point != 0x200B):
        return ""
    return _PLAIN_LETTERS.get(char, char if category[0] in "LNM" or point < 128 else " ")


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Afterwards every character outside ASCII is part of a word."""
    if text.isascii():
        return text.lower()
    # Normalising takes quadratic time on a run of marks. So accents are dropped first, and a run
    # of other marks that is longer than any language has is normalised in pieces.
    pieces = _MANY_MARKS.split(text.translate(_FOLDING))
    return "".join([unicodedata.normalize("NFC", piece) for piece in pieces])


@cache
def word_pattern() -> re.Pattern[str]:
    return re.compile(f"[{_UNSPACED}]|[^\\x00-/:-`{{-\\x7f{_UNSPACED}]+")


@cache
def unspaced_runs() -> re.Pattern[str]:
    return re.compile(f"[{_UNSPACED}]+")


def words(text: str) -> list[str]:
    """Folded words. In unspaced scripts each character counts as one."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else word_pattern()).findall(folded)


def unescaped(text: str) -> str:
    """As it was before it went into a URL or into JSON, or into one of those inside another."""
    if "%" in text:
        from urllib.parse import unquote

        text = unquote(unquote(text))
    return re.sub(JSON_ESCAPES, _from_json, text) if "\\" in text else text


def _from_json(escapes: re.Match[str]) -> str:
    from json import loads

    return str(loads('"' + re.sub(r"\\+", r"\\", escapes[0]) + '"'))


def squash(text: str) -> str:
    return "".join(words(text))


class Phrases:
    """Finds phrases as whole words, whatever their spacing, punctuation and escaping."""

    def __init__(self, phrases: Iterable[str], *, shortest: int = 1) -> None:
        squashed = {squash(phrase) for phrase in phrases}
        # Two characters make a word in Chinese, so length is counted in bytes.
        self.squashed = {one for one in squashed if len(one.encode()) >= max(shortest, 1)}
        self._prefix_chars = min(map(len, self.squashed), default=1)
        self._lengths: dict[str, set[int]] = {}
        for one in self.squashed:
            self._lengths.setdefault(one[: self._prefix_chars], set()).add(len(one))

    def __bool__(self) -> bool:
        return bool(self.squashed)

    def found_in(self, text: str) -> bool:
        if any(self.places_among(words(text))):
            return True
        decoded = unescaped(text)
        return decoded != text and any(self.places_among(words(decoded)))

    def places_among(self, parts: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The indexes of the first and the last word of each match."""
        joined = "".join(parts)
        if len(self.squashed) <= 32 and not any(one in joined for one in self.squashed):
            return
        boundaries = {at: n for n, at in enumerate(accumulate(map(len, parts), initial=0))}
        for start, first in boundaries.items():
            for length in self._lengths.get(joined[start : start + self._prefix_chars], ()):
                if start + length in boundaries and joined[start : start + length] in self.squashed:
                    yield first, boundaries[start + length] - 1

    def found_in_any(self, texts: Iterable[str]) -> bool:
        return any(map(self.found_in, texts))
