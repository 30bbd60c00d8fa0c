"""Recognise dates and times of day among plain words, however they were spelt."""

import re

from ...text.date_cues import MONTHS

# Month, day, and the year if one was given.
Date = tuple[int, int, int | None]

_MONTH = "|".join(MONTHS)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?:19|2\d)\d\d"
_DATE = re.compile(
    rf"(?<= )(?:(?P<big_endian>{_YEAR}[ .](?:1[0-2]|0?[1-9])[ .]{_DAY}"
    rf"|(?:{_YEAR} 年 )?\d\d? 月 {_DAY} [日号])"
    rf"|(?P<ambiguous>{_DAY}[ .]{_DAY}[ .]{_YEAR})"
    rf"|(?:{_DAY} (?:of )?(?:{_MONTH})|(?:{_MONTH}) {_DAY})(?: {_YEAR})?)(?= )"
)
_DIGITS = re.compile(r"\d+")
_TWELVE_HOUR = re.compile(r"(?<= )(1[0-2]|0?[1-9])(?::(\d\d))? ([ap]) ?m(?= )")


def split_dates(spaced: str) -> tuple[str, list[list[Date]]]:
    """Take the dates out of words that spaces surround, and put times on the 24-hour clock.

    Each date comes as its possible readings: 03/09/2026 has two.
    """
    dates = []

    def take(match: re.Match[str]) -> str:
        dates.append(_readings(match))
        return "<date>"

    return _TWELVE_HOUR.sub(_on_24_hour_clock, _DATE.sub(take, spaced)), dates


def all_among(wanted: list[list[Date]], present: list[list[Date]]) -> bool:
    """Whether each wanted date is present. Years must agree only where both sides give one."""
    years: dict[tuple[int, int], set[int | None]] = {}
    for readings in present:
        for month, day, year in readings:
            years.setdefault((month, day), set()).add(year)

    def is_present(date: Date) -> bool:
        given = years.get(date[:2])
        return given is not None and (date[2] is None or None in given or date[2] in given)

    return all(any(map(is_present, readings)) for readings in wanted)


def _readings(match: re.Match[str]) -> list[Date]:
    numbers = [int(digits) for digits in _DIGITS.findall(match[0])]
    if match["big_endian"]:
        return [(numbers[-2], numbers[-1], numbers[0] if len(numbers) == 3 else None)]
    if match["ambiguous"]:
        first, second, year = numbers
        return [(first, second, year), (second, first, year)]
    month = next(MONTHS[word] for word in match[0].split() if word in MONTHS)
    return [(month, numbers[0], numbers[1] if len(numbers) == 2 else None)]


def _on_24_hour_clock(match: re.Match[str]) -> str:
    hour = int(match[1]) % 12 + (12 if match[3] == "p" else 0)
    return f"{hour:02}:{match[2] or '00'}"
