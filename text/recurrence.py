"""How often something repeats, read from plain English. dateutil works out the dates."""

import re
from datetime import date, datetime, time

import msgspec
from dateutil import rrule
from msgspec.structs import replace

from ..ledger.base.errors import InvalidInput
from .due_dates import MONTH, WEEKDAY, WEEKDAYS, plain_words, weekday_of, without_hour
from .times import AmbiguousDate

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1}
_RESPELLINGS = (
    (r"^(repeats? )?(each|once 1|once per|per)\b|^repeats? every", "every"),
    (r"\bdaily\b|\beveryday\b", "every day"),
    (r"\b(fortnightly|bi-?weekly|every fortnight)\b", "every 2 weeks"),
    (r"\b(quarterly|every quarter)\b", "every 3 months"),
    (r"\bannually\b", "every year"),
    (r"\b(week|month|year)ly\b", r"every \1"),
    (r"\bother\b", "2"),
    (r"\b(week|work|working |business )days?\b", "mon tue wed thu fri"),
    (r"\bweekends?\b", "sat sun"),
    (r"\bend of\b", "last day of"),
    (r"^(?:every )?(.+) of (?:every |each )?month$", r"every month \1"),
    (rf"\b({WEEKDAY})s\b", r"\1"),
    (rf"^(?:every )?(\d+ )?(?={WEEKDAY}\b)", r"every \1week "),
    (r"^every (?=\d+(st|nd|rd|th)$|(first|last) )", "every month "),
    (r"\band\b|[&/]", " "),
)
_FREQUENCIES = {"day": rrule.DAILY, "week": rrule.WEEKLY, "month": rrule.MONTHLY}
_LAST = 31


class Recurrence(msgspec.Struct, frozen=True):
    unit: str
    interval: int = 1
    weekdays: tuple[int, ...] = ()
    # Of a month: its day or, with one weekday, which of those. -1 is the last.
    nth: int | None = None

    def __str__(self) -> str:
        """The stored form, which `read_recurrence` reads back."""
        every = (
            f"every {self.unit}" if self.interval == 1 else f"every {self.interval} {self.unit}s"
        )
        days = ", ".join(WEEKDAYS[day].title() for day in self.weekdays)
        if self.nth is None:
            return f"{every} on {days}" if days else every
        if not days:
            return f"{every} on the last day" if self.nth == _LAST else f"{every} on day {self.nth}"
        ordinal = next(word for word, nth in _ORDINALS.items() if nth == self.nth)
        return f"{every} on the {ordinal} {days}"

    def first_from(self, day: date) -> date:
        """Where a series that is set up on this day begins."""
        if not (self.weekdays or self.nth):
            return day
        return replace(self, interval=1).after(day, day, inclusive=True)

    def after(self, start: date, day: date, *, inclusive: bool = False) -> date:
        """The first day after `day`, in the series that began on `start`."""
        weekdays = [rrule.weekday(one, self.nth) for one in self.weekdays] or None
        month_days = None
        if self.unit in ("month", "year") and not weekdays:
            # The last of these that a month has, so that the 31st becomes a short month's last day.
            wanted = self.nth or start.day
            month_days = range(min(wanted, 28), wanted + 1)
        series = rrule.rrule(
            _FREQUENCIES.get(self.unit, rrule.MONTHLY),  # type: ignore[arg-type]
            datetime.combine(start, time()),
            self.interval * (12 if self.unit == "year" else 1),
            rrule.MO,
            byweekday=weekdays,
            bymonthday=month_days,
            bysetpos=-1 if month_days else None,
        )
        following: datetime | None = series.after(datetime.combine(day, time()), inclusive)
        if following is None:
            raise InvalidInput("This to-do's next date is beyond the calendar. Clear `recurrence`.")
        return following.date()


def is_recurring(text: str) -> bool:
    """People give "every Monday" as a due date."""
    return re.match(r"\s*(every|each|daily|weekly|monthly|yearly)", text, re.IGNORECASE) is not None


def read_schedule(text: str) -> tuple[Recurrence, str | None, time | None]:
    """Also the first day and the time of day, if the text has them: "every 7 Sept at 10am"."""
    plain, _, first_day = plain_words(text[:200]).partition(" starting ")
    try:
        first_day, later_hour = without_hour(first_day)
        plain, hour = without_hour(plain)
    except (ValueError, AmbiguousDate):
        raise _unreadable(text) from None
    nth = r"\d\d?(?:st|nd|rd|th)?"
    yearly = rf"(?:every|every year|yearly|annually) ({MONTH} {nth}|{nth} (?:of )?{MONTH})"
    if not first_day and (found := re.fullmatch(yearly, plain)):
        plain, first_day = "every year", found[1]
    rule = _rule("every day" if hour and plain == "every" else plain)
    if rule is None:
        raise _unreadable(text)
    return rule, first_day or None, hour or later_hour


def read_recurrence(text: str) -> Recurrence:
    """For the stored form."""
    if (rule := _rule(plain_words(text[:200]))) is None:
        raise _unreadable(text)
    return rule


def _rule(plain: str) -> Recurrence | None:
    for pattern, replacement in _RESPELLINGS:
        plain = " ".join(re.sub(pattern, replacement, plain).split())
    if found := re.fullmatch(r"every (?:([1-9]\d{0,2}) )?(day|week|month|year)s?(?: (.+))?", plain):
        interval, unit, days = int(found[1] or 1), found[2], found[3]
        if days is None:
            return Recurrence(unit, interval)
        if unit == "week" and all(re.fullmatch(WEEKDAY, word) for word in days.split()):
            return Recurrence(unit, interval, tuple(sorted({*map(weekday_of, days.split())})))
        if unit == "month":
            return _monthly(interval, days)
    return None


def _unreadable(text: str) -> InvalidInput:
    return InvalidInput(
        f"`recurrence` cannot be read: {text[:60]!r}. Write it as daily, weekly, monthly, every 3 "
        "days, every Monday and Thursday at 5pm, or every month on the 15th."
    )


def _monthly(interval: int, days: str) -> Recurrence | None:
    days = re.sub(r"^(\d+)(st|nd|rd|th)\b", r"\1", days)
    if not (found := re.fullmatch(rf"(?:day )?(\w+)(?: day| ({WEEKDAY}))?", days)):
        return None
    nth = int(found[1]) if found[1].isdecimal() else _ORDINALS.get(found[1], 0)
    if found[2]:
        is_known = nth in _ORDINALS.values()
        return Recurrence("month", interval, (weekday_of(found[2]),), nth) if is_known else None
    return (
        Recurrence("month", interval, (), _LAST if nth < 0 else nth) if 0 != nth <= _LAST else None
    )
