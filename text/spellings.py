"""The ways in which one name or address gets written, and taking them out of a text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from .folding import JSON_ESCAPES, Phrases, fold, unescaped, word_pattern

_MOST_NAME_PARTS = 4
# One percent-encoded byte, or the bytes of one such character. `%2540` was encoded twice.
_ENCODED = re.compile(r"%(?:25)?[0-9A-Fa-f]{2}(?:%(?:25)?[89ABab][0-9A-Fa-f])*")
_UNIT = re.compile(f"{_ENCODED.pattern}|{JSON_ESCAPES}|.", re.DOTALL)
_ADDRESS_OR_NUMBER = re.compile(r"[@/\d]")


def spellings(identifiers: Iterable[str]) -> list[str]:
    """Each identifier, and each name with its family name at the other end."""
    found = []
    for identifier in (form for one in identifiers for form in (unescaped(one), one)):
        found.append(identifier)
        parts = identifier.replace(",", " ").split()
        if len(parts) <= _MOST_NAME_PARTS and not _ADDRESS_OR_NUMBER.search(identifier):
            found += [" ".join(parts[n:] + parts[:n]) for n in range(1, len(parts))]
    return list(dict.fromkeys(found))


def blanked(text: str, phrases: Phrases, marker: str) -> str:
    """The text with the marker wherever `phrases` would be found, and otherwise unchanged."""
    for decodes in (True, False):
        if phrases.found_in(text):
            pieces, position = [], 0
            for start, end in _spans(text, phrases, decodes):
                if start >= position:
                    pieces += [text[position:start], marker]
                position = max(position, end)
            text = "".join([*pieces, text[position:]])
    return text


def _spans(text: str, phrases: Phrases, decodes: bool) -> Iterator[tuple[int, int]]:
    folded, places = [], []
    for letters, start, end in _letters(text, decodes):
        folded.append(letters := fold(letters))
        places += [(start, end)] * len(letters)
    found = list(word_pattern().finditer("".join(folded)))
    for first, last in sorted(phrases.places_among([word[0] for word in found])):
        yield places[found[first].start()][0], places[found[last].end() - 1][1]


def _letters(text: str, decodes: bool) -> list[tuple[str, int, int]]:
    """Each letter with its marks, which only fold together, and where it starts and ends."""
    units = (
        ((unescaped(one[0]), *one.span()) for one in _UNIT.finditer(text))
        if decodes
        else ((char, n, n + 1) for n, char in enumerate(text))
    )
    found: list[tuple[str, int, int]] = []
    for unit, start, end in units:
        is_hangul_ending = "\u1160" <= unit[0] <= "\u11ff"
        if (
            found
            and len(found[-1][0]) < 32
            and (is_hangul_ending or unicodedata.category(unit[0])[0] == "M")
        ):
            found[-1] = (found[-1][0] + unit, found[-1][1], end)
        else:
            found.append((unit, start, end))
    return found
