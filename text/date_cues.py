"""The days and months that a question names, in ISO 8601 or in ordinary English."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

import msgspec

from ..ledger.base import clock

# What happened on a day is often told in the week after it.
_TOLD_WITHIN_DAYS = 7
_MOST_CUES = 16
_YEARS_BACK = 30

_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3])
} | {"sept": 9}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? ?(?:of )?(?P<year>\d{4})\b)"
# Alone, "may", "march" and "June" are as often a verb or a name, so they need a word before them.
_LEAD = "in|during|of|since|until|from|before|after|around|between|early|mid|late|last|this"
_CALENDAR_FORMS = (
    r"\b(?P<year>\d{4})[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?(?!\d)",
    rf"\b{_DAY}(?: of)?[ -]{_MONTH}{_YEAR}?",
    rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}?",
    rf"\b{_MONTH}{_YEAR}",
    rf"\b(?:{_LEAD})[ -]{_MONTH}(?!['’])",
)
_NUMERIC = r"\b(\d\d?)[./](\d\d?)[./](\d{4})\b"
_RELATIVE = (
    rf"\b(?:(?P<word>today|yesterday)|(?P<which>this|last) (?P<span>week|month)"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month)s? ago"
    rf"|(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)}))\b"
)


class Period(msgspec.Struct, frozen=True):
    """From `start` up to, but not including, `end`."""

    start: int
    end: int


def periods(query: str, now: int) -> list[Period]:
    """When records about the dates in a query were probably made. Days are UTC."""
    text, today = " ".join(query.lower().split()), clock.to_datetime(now).date()
    spans: list[tuple[date, int]] = []
    with suppress(OverflowError, ValueError):
        # "On Friday, 5 May" names one day, so a calendar date outranks a relative one.
        spans = list(_calendar_spans(text, today)) or list(_relative_spans(text, today))
    starts = [(clock.parse("date", first), days) for first, days in dict.fromkeys(spans)]
    return [Period(at, at + (days + _TOLD_WITHIN_DAYS) * clock.DAY) for at, days in starts]


def _calendar_spans(text: str, today: date) -> Iterator[tuple[date, int]]:
    """The first day and the length of each date. One with no year takes the query's, or any."""
    found = []
    for first, second, year in re.findall(_NUMERIC, text):
        found += [(year, first, second), (year, second, first)]
    named_years = set(re.findall(r"\b(?:19|20)\d\d\b", text)[:_MOST_CUES])
    for form in _CALENDAR_FORMS:
        for match in re.finditer(form, text):
            parts = match.groupdict()
            found.append((parts.get("year"), parts["month"], parts.get("day")))
        text = re.sub(form, "|", text)
    any_year = sorted(named_years) or range(today.year - _YEARS_BACK, today.year + 1)
    for year, month, day in found[:_MOST_CUES]:
        for one in [year] if year else any_year:
            with suppress(ValueError, OverflowError):
                first_day = date(int(one), MONTHS.get(month) or int(month), int(day or 1))
                yield (first_day, 1) if day else _whole_month(first_day)


def _whole_month(day: date, months_back: int = 0) -> tuple[date, int]:
    year, month = divmod(day.year * 12 + day.month - 1 - months_back, 12)
    first = date(year, month + 1, 1)
    return first, ((first + timedelta(31)).replace(day=1) - first).days


def _relative_spans(text: str, today: date) -> Iterator[tuple[date, int]]:
    for match in list(re.finditer(_RELATIVE, text))[:_MOST_CUES]:
        unit = match["span"] or match["unit"] or "day"
        if match["weekday"]:
            back = (today.weekday() - _WEEKDAYS.index(match["weekday"])) % 7 or 7
        elif count := match["count"]:
            back = max(_COUNTS.index(count), 1) if count in _COUNTS else int(count)
        else:
            back = int(match["word"] == "yesterday" or match["which"] == "last")
        if unit == "month":
            yield _whole_month(today, back)
        elif unit == "week":
            yield today - timedelta(today.weekday() + 7 * back), 7
        else:
            yield today - timedelta(back), 1
