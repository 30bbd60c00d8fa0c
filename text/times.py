"""Times as sources spell them. One that could mean two days is never guessed."""

import re
from datetime import date, datetime, timedelta, timezone
from typing import Literal

from ..ledger.base import clock
from ..ledger.base.errors import InvalidInput

DateOrder = Literal["dmy", "mdy"]

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_CLOCK = re.compile(
    r"(?:^|[\s,]|(?<=\d)t)(?:at )?(\d{1,2})(?=:\d\d|\s?[ap]\.?m)"
    r"(?::(\d\d))?(?::(\d\d)(?:[.,](\d+))?)?"
    r"\s?(?:([ap])\.?m\.?)?\s?(?:z|utc|gmt)?\s?(?:([+-])(\d\d?):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_DATE_PARTS = re.compile(r"(\d{1,4})(?:st|nd|rd|th)?|([a-z]+)")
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
    rest = _WEEKDAY.sub("", text.lower())
    if not (time := _CLOCK.search(rest)):
        return _day(rest, text, order)
    hour, minute, second, fraction, half, sign, hours, minutes = time.groups("")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return _day(rest[: time.start()], text, order).replace(
        hour=int(hour) % 12 + 12 * (half == "p") if half else int(hour),
        minute=int(minute or 0),
        second=int(second or 0),
        microsecond=int(fraction[:6].ljust(6, "0")),
        tzinfo=timezone(-offset if sign == "-" else offset),
    )


def _day(text: str, whole: str, order: DateOrder | None) -> datetime:
    parts = _DATE_PARTS.findall(text.replace(" of ", " "))
    numbers = [number for number, _ in parts if number]
    words = [word for _, word in parts if word]
    if len(parts) != 3 or len(words) > 1 or _DATE_PARTS.sub("", text).strip(" ,./-年月日"):
        raise ValueError
    if words:
        (month,) = (n for n, name in enumerate(_MONTHS, 1) if name.startswith(words[0].ljust(3)))
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return datetime(_year(year), month, int(day))
    first, second, third = map(int, numbers)
    if len(numbers[0]) == 4:
        return datetime(first, second, third)
    if order is None:
        # With a short year, 26/03/01 could also begin with the year.
        is_plain = (first > 12 or first == second) and len(numbers[2]) == 4
        if second <= 12 and not is_plain:
            raise AmbiguousDate(whole)
        order = "mdy" if second > 12 else "dmy"
    day, month = (first, second) if order == "dmy" else (second, first)
    return datetime(_year(numbers[2]), month, day)


def _year(text: str) -> int:
    if len(text) == 2:
        return int(text) + (2000 if int(text) < 69 else 1900)
    if len(text) != 4:
        raise ValueError
    return int(text)
