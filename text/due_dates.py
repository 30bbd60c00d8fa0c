"""Due dates and delays in plain English. What could mean two days is refused, never guessed."""

import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from dateutil.relativedelta import relativedelta

from ..ledger.base import clock
from ..ledger.base.errors import InvalidInput
from .times import AmbiguousDate, read_time

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY = r"(?:mon|tue(?:s)?|wed(?:s|nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTHS = "january february march april may june july august september october november december"
MONTH = "(?:sept|" + "|".join(f"{name}|{name[:3]}" for name in _MONTHS.split()) + ")"
_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_TENS = {"fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50"}
_TENS |= {"sixty": "60", "ninety": "90"}
_RESPELLINGS = (
    (r"(?<=\d)\s*([ap])\.?m\b\.?", r"\1m"),
    (r"[,!]|\.(?!\d)|\bo'?clock\b", " "),
    (r"\b(tom|tmrw?|tmw|tomm?orr?ow?)\b", "tomorrow"),
    (r"\b(tod|later today)\b", "today"),
    (r"\bfirst thing( in the morning)?\b", "morning"),
    (r"\b12 (noon|midday|midnight)\b", r"\1"),
    (r"\bmid(?:-| |dle of )", "15th of "),
    (r"\b(eod|cob|close of business)\b", "end of day"),
    (r"\beow\b", "end of week"),
    (r"\beom\b", "end of month"),
    (r"\beoq\b", "end of quarter"),
    (r"\beoy\b", "end of year"),
    (r"\b(week|month|quarter|year)[ -]end\b", r"end of \1"),
    (r"\bhalf an hour\b", "30 minutes"),
    (r"\ban hour and a half\b", "90 minutes"),
    (r"\ba couple( of)?\b", "2"),
    (r"\b(a|1|one) fortnight\b", "2 weeks"),
    (r"\b(twenty|thirty|forty|fifty|sixty|ninety|fifteen)\b", lambda found: _TENS[found[1]]),
    (rf"\b({'|'.join(_COUNTS)})\b", lambda found: str(_COUNTS.index(found[1]) + 1)),
    (r"\b(\d)0[ -](\d)\b(?![:./-])", r"\1\2"),
    (r"\ban?\b", "1"),
    (r"\b(due|by|on|the|until|till|no later than|before|for)\b", " "),
)
_UNITS = {
    "seconds": "s|secs?|seconds?",
    "minutes": "m|mins?|minutes?",
    "hours": "h|hrs?|hours?",
    "days": "d|days?",
    "weeks": "w|wks?|weeks?",
    "months": "mos?|months?",
    "years": "y|yrs?|years?",
}
_SPAN = rf"(\d{{1,9}}(?:\.\d+)?) ?({'|'.join(_UNITS.values())})(?![a-z])"
_PARTS_OF_DAY = {"morning": 9, "noon": 12, "midday": 12, "lunchtime": 12, "afternoon": 15}
_PARTS_OF_DAY |= {"evening": 18, "night": 20, "tonight": 20}
_CLOCK = re.compile(
    r"(?:(?:\bat |@ ?)|(?<![\d:./-])(?=\d\d?(?::\d\d|(?:\.\d\d)?[ap]m)))"
    r"(\d\d?)(?:[:.](\d\d))?(?::(\d\d))?([ap]m)?(?![\w:./-])"
)
_LONGEST = 100


def zone_named(name: str | None) -> ZoneInfo:
    """Without a name, this machine's zone, which the variable TZ overrides."""
    try:
        if name is None:
            from tzlocal import get_localzone_name

            return ZoneInfo(get_localzone_name() or "UTC")
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        wanted = (name or "").strip().replace(" ", "_").lower()
        for known in sorted(available_timezones()) if wanted else ():
            if known.lower() == wanted:
                return ZoneInfo(known)
    given = "This machine's time zone" if name is None else f"`time_zone` {name[:60]!r}"
    raise InvalidInput(f"{given} is not known. Give `time_zone` a name such as Europe/Lisbon.")


def local_time(microseconds: int, zone: ZoneInfo) -> datetime:
    return clock.to_datetime(microseconds).astimezone(zone)


def on_the_clock(local: datetime, zone: ZoneInfo) -> datetime:
    """A time that daylight saving skips moves on by the gap. A repeated one is its first."""
    return local.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)


def deadline(due: date, zone: ZoneInfo) -> int:
    """A date lasts until its last second."""
    if isinstance(due, datetime):
        return clock.from_datetime(due)
    return clock.from_datetime(datetime.combine(due + timedelta(1), time(), zone)) - clock.SECOND


def from_iso(text: str) -> date:
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)


def plain_words(text: str) -> str:
    plain = " ".join(text.lower().replace("’", "'").split())
    for pattern, replacement in _RESPELLINGS:
        plain = re.sub(pattern, replacement, plain)
    return " ".join(plain.split())


def weekday_of(word: str) -> int:
    return [name[:3] for name in WEEKDAYS].index(word[:3])


def read_due(name: str, value: str | date, now: datetime) -> date:
    """A date or, if it gives a time of day, a datetime in the zone of `now`."""
    text = value.isoformat() if isinstance(value, date) else value.strip()
    try:
        if len(text) > _LONGEST:
            raise ValueError
        due = _iso(text, now) or _in_words(plain_words(text), now.replace(microsecond=0))
        if not 1900 < due.year < 9000:
            raise ValueError
        return due
    except AmbiguousDate:
        raise InvalidInput(
            f"`{name}` is {text!r}, which can be read in two ways. Name the month, and give an "
            "hour with am or pm: 4 March at 5pm, or 2026-03-04 17:00."
        ) from None
    except (ValueError, OverflowError, InvalidInput):
        raise InvalidInput(
            f"`{name}` is not a date that can be read: {text[:60]!r}. Write it as tomorrow, "
            "friday 5pm, next week, in 3 days, end of month, 4 March or 2026-03-04."
        ) from None


def read_delay(name: str, value: float | str, now: datetime) -> datetime:
    """Seconds, or words such as "20 minutes" and "1h30m", from `now`."""
    text = str(value).strip()
    try:
        if re.fullmatch(r"\d+(\.\d+)?", text):
            return (now.astimezone(UTC) + timedelta(seconds=float(text))).astimezone(now.tzinfo)
        if len(text) <= _LONGEST and (span := _span(plain_words(text))):
            return _later(now, span)
    except (ValueError, OverflowError):
        pass
    raise InvalidInput(
        f"`{name}` is not a delay: {text[:60]!r}. Give seconds, or words such as 20 minutes or 2h."
    )


def _iso(text: str, now: datetime) -> date | None:
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        return None
    try:
        if len(text) == len("2026-03-04"):
            return date.fromisoformat(text)
        given = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return given.astimezone(now.tzinfo) if given.tzinfo else _at(given, given.time(), now)


def _at(day: date, hour: time, now: datetime) -> datetime:
    return datetime.combine(day, hour, now.tzinfo).astimezone(UTC).astimezone(now.tzinfo)


def _in_words(text: str, now: datetime) -> date:
    if text in ("now", "right now", "asap"):
        return now.date() if text == "asap" else now
    if (span := _span(text)) and span.keys() & {"hours", "minutes", "seconds"}:
        return _later(now, span)
    text, hour = without_hour(text)
    day = _day(text, now.date())
    if hour is None:
        if not text:
            raise ValueError
        return day
    # An hour alone, or with a bare weekday, is the next one to come.
    if _at(day, hour, now) < now and (not text or re.fullmatch(WEEKDAY, text)):
        day += timedelta(7 if text else 1)
    return _at(day, hour, now)


def without_hour(text: str) -> tuple[str, time | None]:
    """The words that are left to name the day, and the time of day if there is one."""
    text, ends_day = re.subn(r"\b(at )?(end of day|midnight)\b", " ", text)
    part = re.search(rf"\b(?:in |at )?({'|'.join(_PARTS_OF_DAY)})\b", text)
    hour = time(_PARTS_OF_DAY[part[1]]) if part else None
    if part:
        text = text.replace(part[0], "today" if part[1] == "tonight" else "")
    if found := _CLOCK.search(text):
        hours = int(found[1])
        half = found[4] or (hour and ("am" if hour.hour < 12 else "pm"))
        if found[4] and not 1 <= hours <= 12:
            raise ValueError
        if hour and hour.hour > 18 and not found[4] and hours % 12 < 5:
            raise AmbiguousDate(text)  # "Friday night at 1" is a Saturday.
        if half and hours <= 12:
            hours = hours % 12 + (12 if half == "pm" else 0)
        elif 1 <= hours <= 7 and not found[1].startswith("0"):
            # "At 9" is the morning, but "at 5" may be either.
            raise AmbiguousDate(text)
        hour = time(hours, int(found[2] or 0), int(found[3] or 0))
        text = text.replace(found[0], " ")
    text = " ".join(text.split())
    if text == "this" or (ends_day and not text):
        text = "today"
    return text, None if ends_day else hour


def _span(text: str) -> dict[str, float]:
    """Each unit's amount in a text such as "in 2 weeks and 3 days". Empty for any other text."""
    bare = re.sub(r"^(in|within|after) |^\+| (from (now|today)|later|time)$|'| and\b", "", text)
    if not re.fullmatch(rf"(?:{_SPAN} ?)+", bare):
        return {}
    span: dict[str, float] = {}
    for amount, spelling in re.findall(_SPAN, bare):
        unit = next(unit for unit, forms in _UNITS.items() if re.fullmatch(forms, spelling))
        span[unit] = span.get(unit, 0) + float(amount)
    return span


def _later(now: datetime, span: dict[str, float]) -> datetime:
    """Days follow the calendar and hours the stopwatch. They differ when the clocks change."""
    elapsed = timedelta(**{unit: span.get(unit, 0) for unit in ("hours", "minutes", "seconds")})
    if any(span.get(unit, 0) % 1 for unit in ("months", "years")):
        raise ValueError
    months = int(span.get("months", 0) + 12 * span.get("years", 0))
    if days := timedelta(days=span.get("days", 0), weeks=span.get("weeks", 0)):
        now += days
    if months:
        now += relativedelta(months=months)
    return (now.astimezone(UTC) + elapsed).astimezone(now.tzinfo)


def _day(text: str, today: date) -> date:
    named = {"": 0, "today": 0, "tomorrow": 1, "day after tomorrow": 2, "yesterday": -1}
    if text in named:
        return today + timedelta(named[text])
    if span := _span(text):
        return _later(datetime.combine(today, time(), UTC), span).date()
    if span := _span(text.removesuffix(" ago")):
        earlier = {unit: -amount for unit, amount in span.items()}
        return _later(datetime.combine(today, time(), UTC), earlier).date()
    if found := re.fullmatch(r"end of q([1-4])( \d{4})?", text):
        return _day(f"end of {_MONTHS.split()[3 * int(found[1]) - 1]}{found[2] or ''}", today)
    if found := re.fullmatch(r"(?:in )?(\d{1,3}) (?:business|working|work) ?days?", text):
        ahead = (today + timedelta(n) for n in range(1, 2000))
        return [today, *(day for day in ahead if day.weekday() < 5)][int(found[1])]
    if found := re.fullmatch(r"(\d+) weeks? (?:from )?(.+)", text):
        return _day(found[2], today) + timedelta(weeks=int(found[1]))
    return _weekday(text, today) or _period(text, today) or _calendar_date(text, today)


def _weekday(text: str, today: date) -> date | None:
    """A bare weekday is the first from today on. "Next" is the one in next week."""
    text = re.sub(r"\bweekend\b", "saturday", text)
    found = re.fullmatch(
        rf"(?:(this|next|last|coming|this coming)(?: week)? )?({WEEKDAY})(?: (this|next) week)?",
        text,
    )
    if not found:
        return None
    which, ahead = found[1] or found[3], weekday_of(found[2]) - today.weekday()
    if which == "next":
        return today + timedelta(ahead + 7)
    if which == "last":
        return today - timedelta(-ahead % 7 or 7)
    return today + timedelta(ahead % 7 or (7 if which and "coming" in which else 0))


def _period(text: str, today: date) -> date | None:
    """Weeks run from Monday to Sunday."""
    found = re.fullmatch(
        r"(?:(end|last day|start|beginning|first day|first|1st) (?:of )?)?(this |next )?"
        rf"(week|month|quarter|year|{MONTH})(?: (\d{{4}}))?",
        text,
    )
    if not found or not (found[1] or found[2]):
        return None
    edge, is_next, unit = found[1], found[2] == "next ", found[3]
    months = {"week": 0, "month": 1, "quarter": 3, "year": 12}.get(unit, 1)
    length = relativedelta(months=months) if months else relativedelta(weeks=1)
    if re.fullmatch(MONTH, unit):
        if not edge:
            return None
        start = date(int(found[4] or today.year), _month_of(unit), 1)
        has_passed = (start + length if edge in ("end", "last day") else start) <= today
        start += relativedelta(years=int(has_passed and not found[4]))
    elif found[4]:
        return None
    elif is_next and not edge:
        return today + length
    else:
        start = today - timedelta(today.weekday())
        if months:
            start = date(today.year, (today.month - 1) // months * months + 1, 1)
        start += length * int(is_next)
    return start + length - timedelta(1) if edge in (None, "end", "last day") else start


def _month_of(word: str) -> int:
    return [name[:3] for name in _MONTHS.split()].index(word[:3]) + 1


def _calendar_date(text: str, today: date) -> date:
    """Without a year or a month, it is the next such day."""
    weekday = re.match(rf"({WEEKDAY}) ", text)
    text = text[weekday.end() :] if weekday else text
    day = _named_date(text, today)
    if weekday and weekday_of(weekday[1]) != day.weekday():
        raise InvalidInput("that day is another weekday")
    return day


def _named_date(text: str, today: date) -> date:
    nth = r"(\d\d?)(?:st|nd|rd|th)?"
    if found := re.fullmatch(rf"{nth} (?:of )?(next |this )?month", text):
        number = date(2000, 1, int(found[1])).day
        return today + relativedelta(months=int(found[2] == "next "), day=number)
    if found := re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)", text):
        number = date(2000, 1, int(found[1])).day
        months = (today + relativedelta(months=n, day=number) for n in range(3))
        return next(day for day in months if day >= today and day.day == number)
    if found := re.fullmatch(rf"{nth} ?(?:of )?({MONTH})", text):
        return _next_date(_month_of(found[2]), int(found[1]), today)
    if found := re.fullmatch(rf"({MONTH}) ?{nth}", text):
        return _next_date(_month_of(found[1]), int(found[2]), today)
    if found := re.fullmatch(r"(\d\d?)[/.-](\d\d?)", text):
        month, number = sorted(map(int, found.groups()))
        if month != number <= 12:
            raise AmbiguousDate(text)
        return _next_date(month, number, today)
    # A time or a zone that is still here was not understood, and must not be dropped.
    if ":" in text or re.search(r"\d[ap]m", text) or (whole := read_time(text)) is None:
        raise ValueError
    return clock.to_datetime(whole).date()


def _next_date(month: int, number: int, today: date) -> date:
    leap = date(2000, month, number)
    years = (leap + relativedelta(year=today.year + n) for n in range(9))
    return next(day for day in years if day >= today and day.day == number)
