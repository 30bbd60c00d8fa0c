"""Masking a value wherever it recurs, once its name or the words around it have given it away."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from .shapes import EMAIL, PHONE, SECRET, SEVEN_DIGITS, outside_dates_and_ids

_WORD = re.compile(r"[^\W_\u3040-\ud7ff]+|[\u3040-\ud7ff]")
_NUMBER = re.compile(r"(?<![A-Za-z0-9])\(?\+?\d+(?:[ ()./-]{1,3}\d+)*")
_LONG_NUMBER = re.compile(SEVEN_DIGITS)
_GROUP = re.compile(r"\d+")
_MARK = re.compile(r"(\[masked(?: [a-z]+)?\](?: #[a-z]{8}\b)?)")
_LEAST_DIGITS, _MOST_DIGITS = 7, 34
# A telephone number keeps this much of its end with or without its country code.
_PHONE_DIGITS, _MOST_PHONE_DIGITS = 9, 15


class KnownValues:
    """It keeps hashes only, so a value can stay masked after its record is erased."""

    def __init__(self) -> None:
        self._numbers: dict[int, str] = {}
        self._texts: set[int] = set()
        # By a secret's first word: how far into it that word starts, and its length.
        self._extents: dict[int, set[tuple[int, int]]] = {}

    def __len__(self) -> int:
        return len(self._numbers) + len(self._texts)

    def add(self, value: str, mark: str) -> None:
        # An address gives itself away wherever it stands.
        if mark == EMAIL or "[masked" in value:
            return
        numbers = ["".join(_GROUP.findall(one)) for one in _NUMBER.findall(value)]
        if mark != SECRET or _NUMBER.fullmatch(value):
            for digits in (one for one in numbers if len(one) >= _LEAST_DIGITS):
                self._numbers[hash(digits)] = mark
                if mark == PHONE:
                    self._numbers[hash(digits[-_PHONE_DIGITS:])] = mark
        # A short word is too often something else, and masking it there would spell it out.
        is_telling = len(value) >= (6 if value.isalpha() else 4)
        if mark == SECRET and is_telling and (word := _WORD.search(value)):
            self._texts.add(hash(value))
            self._extents.setdefault(hash(word[0]), set()).add((word.start(), len(value)))

    def mask_text(self, text: str) -> str:
        if self._texts and not self._extents.keys().isdisjoint(map(hash, _WORD.findall(text))):
            text = outside_marks(text, lambda piece: _replaced(piece, self._secrets_in))
        if self._numbers and _LONG_NUMBER.search(text):
            text = outside_dates_and_ids(text, lambda piece: _replaced(piece, self._numbers_in))
        return text

    def mask_value(self, value: Any) -> Any:
        return with_leaves_masked(value, self.mask_text) if self else value

    def _secrets_in(self, text: str) -> Iterator[tuple[int, int, str]]:
        for word in _WORD.finditer(text):
            if not (extents := self._extents.get(hash(word[0]))):
                continue
            for offset, length in sorted(extents, key=lambda extent: -extent[1]):
                start = word.start() - offset
                end = start + length
                if start >= 0 and hash(text[start:end]) in self._texts:
                    # The PIN 2026 is not the year of a date.
                    around = text[max(start - 2, 0) : start], text[end : end + 2]
                    is_part = re.fullmatch(r"\d[-.:]", around[0]) or re.match(r"-\d", around[1])
                    if not (word[0].isdigit() and is_part):
                        yield start, end, SECRET

    def _numbers_in(self, text: str) -> Iterator[tuple[int, int, str]]:
        """However it is grouped, and among other numbers too."""
        for run in _NUMBER.finditer(text) if _LONG_NUMBER.search(text) else ():
            if len(run[0]) < _LEAST_DIGITS:
                continue
            groups = [*_GROUP.finditer(text, *run.span())]
            for index, first in enumerate(groups):
                digits, found = "", None
                for last in groups[index : index + _MOST_DIGITS]:
                    digits += last[0]
                    if mark := self._mark_of(digits):
                        found = first.start() if index else run.start(), last.end(), mark
                if found:
                    yield found

    def _mark_of(self, digits: str) -> str | None:
        is_phone = self._numbers.get(hash(digits[-_PHONE_DIGITS:])) == PHONE
        if is_phone and len(digits) <= _MOST_PHONE_DIGITS:
            return PHONE
        return self._numbers.get(hash(digits))


def _replaced(text: str, find: Callable[[str], Iterator[tuple[int, int, str]]]) -> str:
    pieces, copied_to = [], 0
    for start, end, mark in find(text):
        if start >= copied_to:
            pieces += [text[copied_to:start], mark]
        copied_to = max(end, copied_to)
    return "".join(pieces) + text[copied_to:]


def outside_marks(text: str, change: Callable[[str], str]) -> str:
    pieces = _MARK.split(text)
    pieces[::2] = map(change, pieces[::2])
    return "".join(pieces)


def with_leaves_masked(value: Any, mask: Callable[[str], str]) -> Any:
    """A copy of a JSON value with its text, its whole numbers and its objects' names masked."""
    if isinstance(value, dict):
        masked: dict[str, Any] = {}
        for place, (name, item) in enumerate(value.items(), 1):
            shown = mask(name)
            while shown != name and (shown in masked or shown in value):
                shown = f"{shown} ({place})"
            masked[shown] = with_leaves_masked(item, mask)
        return masked
    if isinstance(value, list | tuple):
        return [with_leaves_masked(item, mask) for item in value]
    if type(value) in (str, int) and (shown := mask(str(value))) != str(value):
        return shown
    return value
