"""Times as sources spell them. One that could mean two days is never guessed."""

import re
from datetime import date, datetime
from typing import Literal

from ..ledger.base import clock
from ..ledger.base.errors import InvalidInput

DateOrder = Literal["dmy", "mdy"]

# dateutil fills in what a text leaves out. Reading with two defaults shows whether it did.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))
# What dateutil does not know, or reads otherwise than people do: to it GMT+1 is an hour behind.
_RESPELLINGS = (
    (r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? |(UTC|GMT|Z) ?(?=[+-]\d)|(?<=[AP])\.(?=M)", ""),
    (r"\b(JAN|FEB|MAR|APR|AUG|SEP|OCT|NOV|DEC)[CEIORTU][A-Z]*", r"\1"),
    ("[年月]", "/"),
    ("日", " "),
)
_NUMBER = re.compile(r"\d{9,19}(\.\d+)?")
# Smaller numbers are more likely years, or a spreadsheet's day numbers, than times before 1973.
_EARLIEST_SECONDS = 10**8
_LATEST_SECONDS = 10**11
_LONGEST = 80


class AmbiguousDate(Exception):
    """Its argument is the date as it was written."""


def from_seconds(value: object) -> int | None:
    """Unix seconds. Zero and -1 are how programs say that they do not know."""
    if value is None or (isinstance(value, int | float) and value <= 0):
        return None
    if not isinstance(value, int | float) or not value < _LATEST_SECONDS:
        raise InvalidInput(f"{str(value)[:_LONGEST]!r} is not a time in Unix seconds")
    return round(value * clock.SECOND)


def read_time(value: object, order: DateOrder | None = None) -> int | None:
    """A time with no offset is UTC."""
    if isinstance(value, date):
        value = value.isoformat()
    if value is None or not (text := " ".join(str(value).split())):
        return None
    try:
        if len(text) > _LONGEST:
            raise ValueError
        if _NUMBER.fullmatch(text) and not (len(text) == 14 and text.startswith(("19", "20"))):
            return _from_epoch(float(text))
        return clock.from_datetime(_spelled(text, order))
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"{text[:_LONGEST]!r} is not a time that can be read; write it as 2026-03-01 or "
            "2026-03-01T09:00Z"
        ) from None


def order_shown_by(value: object) -> DateOrder | None:
    """The only order in which this date can be read, if there is just one."""
    match = re.match(r"\s*(\d\d?)[./-](\d\d?)[./-]\d{4}", str(value))
    if match is None or (int(match[1]) > 12) == (int(match[2]) > 12):
        return None
    return "dmy" if int(match[1]) > 12 else "mdy"


def _from_epoch(number: float) -> int:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by size."""
    microseconds = float(clock.SECOND)
    while number * microseconds >= _LATEST_SECONDS * clock.SECOND:
        microseconds /= 1000
    if number < _EARLIEST_SECONDS:
        raise ValueError
    return round(number * microseconds)


def _spelled(text: str, order: DateOrder | None) -> datetime:
    if text.isdecimal() and len(text) == 14:
        text = f"{text[:8]}T{text[8:]}"
    if re.match(r"\d{4}-\d\d-\d\d($|[Tt ]\d)|\d{8}($|T)", text):
        try:
            return datetime.fromisoformat(text.upper())
        except ValueError:
            pass
    plain = text.upper()
    for pattern, replacement in _RESPELLINGS:
        plain = re.sub(pattern, replacement, plain)
    is_year_first = re.match(r"\D*\d{4}", plain) is not None
    day_first, month_first = (_parsed(plain, is_day_first) for is_day_first in (True, False))
    numeric = re.match(r"(\d\d?)[ ./-]+(\d\d?)[ ./-]+(\d+)", plain)
    if is_year_first or not numeric:
        return month_first
    if order is None:
        # With a short year, 26/03/01 could also begin with the year.
        if day_first != month_first or (len(numeric[3]) == 2 and int(numeric[2]) <= 12):
            raise AmbiguousDate(text)
        return day_first
    time = day_first if order == "dmy" else month_first
    # dateutil takes the order as a hint, and swaps a day and month that do not fit it.
    if time.month != int(numeric[2 if order == "dmy" else 1]):
        raise ValueError
    return time


def _parsed(text: str, is_day_first: bool) -> datetime:
    from dateutil import parser

    one, other = (
        parser.parse(text, default=default, dayfirst=is_day_first, tzinfos=_offset)
        for default in _DEFAULTS
    )
    if one != other:
        raise ValueError
    numbers, short_year = re.findall(r"\d+", text), one.year % 100
    if f"{one.year:04}" in numbers:
        return one
    if f"{short_year:02}" not in numbers:
        raise ValueError
    # dateutil puts a short year within 50 years of today, so a file's meaning would drift.
    return one.replace(year=short_year + (2000 if short_year < 69 else 1900))


def _offset(name: str | None, seconds: int | None) -> int:
    """A zone's name alone is refused: CST and IST each name several."""
    if name and seconds is None:
        raise ValueError
    return seconds or 0
