"""Decide whether a value appears in a text, on whole words and whatever its spelling."""

import math
import re
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

from .value_dates import Date, all_among, split_dates
from .value_words import (
    NUMBER_WORDS,
    SCALES,
    fold_value,
    plain_words,
    without_trailing_zeros,
)

if TYPE_CHECKING:
    from .statements import Statement

_ARTICLES = ("a ", "an ")
_TRAILING_FILLER = re.compile(
    r" (?:these days|(?:right |for )?now|nowadays|currently|today|again|too|please|as well)[.!]?$"
)
_TITLE = re.compile(r"(?:Dr|Mr|Mrs|Ms|Mx|Prof)\.? ")
_SCALE_WORDS = tuple(SCALES)
_MIN_DIALLED_DIGITS = 7
_LONG_TEXT_CHARS = 2_000
_DIGIT_RUN = re.compile(r"(?<![a-z0-9])\d++(?:[ ()-]{1,2}\d++)*")
_ONLY_DIGIT_RUN = re.compile(r"[+(]{0,2}\d[\d ()-]*")
_SPACE_GROUPED = re.compile(r"\d{1,3}(?: \d{3})+")
_PERCENTAGE = re.compile(r"(?<![\w.,-])(-?[0-9]++(?:\.[0-9]++)?) ?(?:%|per ?cent\b)")
_NOT_DIGIT = re.compile(r"\D")
_LEADING_ZEROS = re.compile(r"^0+(?=\d)")


class Wording:
    """A text that values are looked for in. Each form of it is worked out once, when needed."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def words(self) -> list[str]:
        return plain_words(self.text)

    @cached_property
    def spaced(self) -> str:
        return _spaced(self.words)

    @cached_property
    def dated(self) -> tuple[str, list[list[Date]]]:
        return split_dates(self.spaced)

    @cached_property
    def quantities(self) -> set[str]:
        """As a quantity, 7 is "07" and 12.5 is "12.50"; as text they would differ."""
        numbers = {word for word in self.words if word[-1].isdigit()}
        return {_LEADING_ZEROS.sub("", without_trailing_zeros(one)) for one in numbers}

    @cached_property
    def percentages(self) -> set[Decimal]:
        return set(map(Decimal, _PERCENTAGE.findall(self.text)))

    @cached_property
    def digit_runs(self) -> dict[str, set[str]]:
        """Each run of digits, with the ways in which the text groups it."""
        folded, runs = fold_value(self.text), dict[str, set[str]]()
        for run in _DIGIT_RUN.finditer(folded):
            if not folded[run.end() : run.end() + 1].isalpha():
                runs.setdefault(_NOT_DIGIT.sub("", run[0]), set()).add(run[0])
        return runs


def value_occurs(value: str | int | float, text: str | Wording) -> bool:
    """Whether a fact's text or number occurs in `text`."""
    within = Wording(text) if isinstance(text, str) else text
    if isinstance(value, str | bool):
        wanted = str(value)
        return (
            occurs_verbatim(wanted, within.text)
            or _occurs_in_its_line(wanted, within.text)
            or _words_occur(wanted, within)
        )
    if isinstance(value, float) and not math.isfinite(value):
        return False
    exact = Decimal(repr(value)) if isinstance(value, float) else Decimal(value)
    number = without_trailing_zeros(f"{exact:f}")
    if occurs_verbatim(number, within.text) or exact * 100 in within.percentages:
        return True
    return number in within.quantities or _same_digits(number, within)


def is_captured(statement: "Statement", stored: str | Wording) -> bool:
    """Whether the text of a stored fact value or memory holds the statement's value."""
    value = statement.value
    if occurs_verbatim(value, stored if isinstance(stored, str) else stored.text):
        return True
    within = Wording(stored) if isinstance(stored, str) else stored
    if _words_occur(value, within):
        return True
    if title := _TITLE.match(value):
        return _words_occur(value[title.end() :], within)
    if value.islower() and value[-1].isalpha():
        # "Allergic to nuts" is kept as "nut allergy".
        other_number = value[:-1] if value.endswith("s") else value + "s"
        if _words_occur(other_number, within):
            return True
    return _ends_with_head(value, within.words)


def is_quantity_in(statement: "Statement", number: int | float) -> bool:
    """Whether the statement's value has one number and this is it, whatever its unit."""
    numbers = sum(word[-1].isdigit() for word in plain_words(statement.value))
    return numbers == 1 and value_occurs(number, statement.value)


def _ends_with_head(value: str, present: list[str]) -> bool:
    """Accept "aisle" for "aisle seats" and 72 for "72 kg", but not "72 lb" or half a name."""
    parts = value.split()
    for _ in range(min(3, len(parts) - 1)):
        dropped = parts.pop()
        if not (dropped.isalpha() and dropped.islower()) or dropped in NUMBER_WORDS:
            return False
        head = plain_words(_trim(" ".join(parts)))
        if head and head not in (["a"], ["an"]) and present[-len(head) :] == head:
            return not split_dates(_spaced(plain_words(value)))[1]
    return False


def occurs_verbatim(value: str, text: str) -> bool:
    """The fast path. It looks at the first occurrence only; False decides nothing."""
    start = text.find(value)
    if start < 0 or not value[-1:].isalnum() or (start and text[start - 1] != " "):
        return False
    end = start + len(value)
    if text[end : end + 2].rstrip() not in ("", ".", ",", "!", "?", ";") and text[end] != " ":
        return False
    # "Twenty" is not in "twenty five", nor 2 in "2 million".
    if text[end + 1 : end + 9].lower().startswith(_SCALE_WORDS):
        return False
    return NUMBER_WORDS.isdisjoint(value.lower().replace("-", " ").split())


def _occurs_in_its_line(value: str, text: str) -> bool:
    """Spares splitting all of a long log into words. False decides nothing."""
    if len(text) < _LONG_TEXT_CHARS or (start := text.find(value)) < 0:
        return False
    end = text.find("\n", start + len(value))
    line = text[text.rfind("\n", 0, start) + 1 : None if end < 0 else end]
    return len(line) < _LONG_TEXT_CHARS and _words_occur(value, Wording(line))


def _trim(value: str) -> str:
    # Only a lower-case "a" is surely an article: blood may be "A positive".
    if value.startswith(_ARTICLES):
        value = value.partition(" ")[2]
    return _TRAILING_FILLER.sub("", value)


def _spaced(found: list[str]) -> str:
    return f" {' '.join(found)} "


def _words_occur(value: str, within: Wording) -> bool:
    wanted = plain_words(_trim(value))
    if not wanted:
        symbols = value.strip()
        return bool(symbols) and not symbols.isalpha() and symbols in within.text
    needle = _spaced(wanted)
    if needle in within.spaced:
        return True
    if not any(word[0].isdigit() for word in wanted):
        return False
    return _same_digits(value, within) or _same_with_dates(needle, within)


def _same_digits(value: str, within: Wording) -> bool:
    """Match long numbers that are grouped differently, as telephone numbers are."""
    if not _ONLY_DIGIT_RUN.fullmatch(value):
        return False
    digits = _NOT_DIGIT.sub("", value)
    is_grouped = len(digits) >= _MIN_DIALLED_DIGITS or _SPACE_GROUPED.fullmatch(value)
    return any(
        run != value and (is_grouped or _SPACE_GROUPED.fullmatch(run))
        for run in within.digit_runs.get(digits, ())
    )


def _same_with_dates(needle: str, within: Wording) -> bool:
    needle, wanted = split_dates(needle)
    haystack, present = within.dated
    return needle in haystack and all_among(wanted, present)
