"""Decide whether a value appears in a text, on whole words and whatever its spelling."""

import math
import re
from decimal import Decimal
from typing import TYPE_CHECKING

from .value_dates import all_among, split_dates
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
_DIGIT_RUN = re.compile(r"(?<![a-z0-9])\d++(?:[ ()-]{1,2}\d++)*")
_ONLY_DIGIT_RUN = re.compile(r"[+(]{0,2}\d[\d ()-]*")
_SPACE_GROUPED = re.compile(r"\d{1,3}(?: \d{3})+")
_PERCENTAGE = re.compile(r"(?<![\w.,-])(-?[0-9]++(?:\.[0-9]++)?) ?(?:%|per ?cent\b)")
_NOT_DIGIT = re.compile(r"\D")
_LEADING_ZEROS = re.compile(r"^0+(?=\d)")


def value_occurs(value: str | int | float, text: str) -> bool:
    """Whether a fact's text or number occurs in `text`."""
    if isinstance(value, str | bool):
        return _text_occurs(str(value), text)
    if isinstance(value, float) and not math.isfinite(value):
        return False
    exact = Decimal(repr(value)) if isinstance(value, float) else Decimal(value)
    number = without_trailing_zeros(f"{exact:f}")
    if _occurs_verbatim(number, text) or exact * 100 in map(Decimal, _PERCENTAGE.findall(text)):
        return True
    # As a quantity, 7 is "07" and 12.5 is "12.50"; as text they would differ.
    return _same_digits(number, text) or any(
        _LEADING_ZEROS.sub("", without_trailing_zeros(word)) == number
        for word in plain_words(text)
        if word[-1].isdigit()
    )


def is_captured(statement: "Statement", stored: str) -> bool:
    """Whether the text of a stored fact value or memory holds the statement's value."""
    value = statement.value
    if _occurs_verbatim(value, stored):
        return True
    present = plain_words(stored)
    if _words_occur(value, stored, present):
        return True
    if title := _TITLE.match(value):
        return _words_occur(value[title.end() :], stored, present)
    if value.islower() and value[-1].isalpha():
        # "Allergic to nuts" is kept as "nut allergy".
        other_number = value[:-1] if value.endswith("s") else value + "s"
        if _words_occur(other_number, stored, present):
            return True
    return _ends_with_head(value, present)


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


def _text_occurs(value: str, text: str) -> bool:
    return _occurs_verbatim(value, text) or _words_occur(value, text, plain_words(text))


def _occurs_verbatim(value: str, text: str) -> bool:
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


def _trim(value: str) -> str:
    # Only a lower-case "a" is surely an article: blood may be "A positive".
    if value.startswith(_ARTICLES):
        value = value.partition(" ")[2]
    return _TRAILING_FILLER.sub("", value)


def _spaced(found: list[str]) -> str:
    return f" {' '.join(found)} "


def _words_occur(value: str, text: str, present: list[str]) -> bool:
    wanted = plain_words(_trim(value))
    if not wanted:
        symbols = value.strip()
        return bool(symbols) and not symbols.isalpha() and symbols in text
    needle, haystack = _spaced(wanted), _spaced(present)
    if needle in haystack:
        return True
    if not any(word[0].isdigit() for word in wanted):
        return False
    return _same_digits(value, text) or _same_with_dates(needle, haystack)


def _same_digits(value: str, text: str) -> bool:
    """Match long numbers that are grouped differently, as telephone numbers are."""
    if not _ONLY_DIGIT_RUN.fullmatch(value):
        return False
    digits = _NOT_DIGIT.sub("", value)
    is_long = len(digits) >= _MIN_DIALLED_DIGITS
    folded = fold_value(text)
    for run in _DIGIT_RUN.finditer(folded):
        if _NOT_DIGIT.sub("", run[0]) != digits or run[0] == value:
            continue
        if is_long or _SPACE_GROUPED.fullmatch(run[0]) or _SPACE_GROUPED.fullmatch(value):
            return not folded[run.end() : run.end() + 1].isalpha()
    return False


def _same_with_dates(needle: str, haystack: str) -> bool:
    needle, wanted = split_dates(needle)
    haystack, present = split_dates(haystack)
    return needle in haystack and all_among(wanted, present)
