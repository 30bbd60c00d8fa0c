"""The names, numbers and dates of a claim that its evidence does not give."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property

from ...text.date_cues import MONTHS
from . import english
from .english import listed
from .passages import SENTENCE_END, Passage, Roots
from .value_dates import Date, all_among
from .value_match import Wording, value_occurs
from .value_words import NUMBER_WORDS

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY_OF = {
    spelling: number
    for number, name in enumerate(_WEEKDAYS)
    for spelling in (name, f"{name}s", name[:3], name[:4], name[:5])
}
# How many days from the turn's own a date may lie, if the turn says this word.
_REACH = {
    **dict.fromkeys(("yesterday", "tomorrow", "night"), 2),
    **dict.fromkeys((*_WEEKDAY_OF, "week", "weekend", "days", "day"), 14),
    **dict.fromkeys(("weeks", "weekends", "month", "recently"), 62),
    **dict.fromkeys(("months", "spring", "summer", "autumn", "fall", "winter"), 366),
    "year": 731,
    "years": 36_600,
}
_RELATIVE = re.compile(
    r"\b(?:yesterday|tomorrow|(?:last|next) (?:week(?:end)?|month|year|spring|summer|autumn|winter"
    r"|\w+day)|(?:day|week|month|year)(?=s? ago))\b"
)
_COUNTS = {"couple": "2", "both": "2", "pair": "2", "twice": "2", "dozen": "12", "decade": "10"}
# As often a pronoun or a turn of phrase as a number.
_LOOSE_NUMBERS = re.compile(r"(?i)(?<!ty[ -])\b(?:one|first|second)\b(?! (?:hundred|thousand))")
_SPELT_COUNTS = re.compile(r"(?i)\b(?:two|three|four|five|six|seven|eight|nine|ten)\b")
_RECORD_ID = re.compile(r"\br\d+-[0-9a-z]+\b")
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W_]+(?:[_./][^\W_]+)*")
_CAPITALISED_RUN = re.compile(r"\b[A-Z][a-z]+(?: ?[A-Z][a-z]+)+")
_NOT_NAMES = english.GRAMMAR - {"may", "will"} | listed(
    "user assistant agent dr mr mrs ms prof ok todo e g pm utc"
)


class Source(Passage):
    """A cited record. `speaker` is a turn's author, and `day` is when it was said."""

    def __init__(
        self,
        text: str,
        roots: Roots,
        speaker: str | None = None,
        day: date | None = None,
        role: str | None = None,
    ) -> None:
        super().__init__(text, roots)
        self.speaker, self.day, self.role = speaker, day, role

    @cached_property
    def reach(self) -> int:
        """One day at least, for time zones."""
        return max((_REACH[word] for word in self.vocabulary & _REACH.keys()), default=1)

    @cached_property
    def capitalised(self) -> set[str]:
        named = (word for word in _WORD.findall(self.text) if not word.islower())
        return set(english.split(" ".join(named))) - _NOT_NAMES

    @cached_property
    def names(self) -> set[str]:
        """Unlike `capitalised`, without the words that only open a sentence."""
        named = (name for one in SENTENCE_END.split(self.text) for name in names_in(one))
        return set(english.split(" ".join(named))) - MONTHS.keys() - _WEEKDAY_OF.keys()

    @cached_property
    def initials(self) -> set[str]:
        return set(map(_initials, _CAPITALISED_RUN.findall(self.text)))

    @cached_property
    def months(self) -> set[int]:
        dated = {month for readings in self.dated[1] for month, _, _ in readings}
        # In lower case, "may" is nearly always the verb.
        named = self.vocabulary - ({"may"} if "May" not in self.text else set())
        return dated | {MONTHS[word] for word in named & MONTHS.keys()}

    @cached_property
    def weekdays(self) -> set[int]:
        return {_WEEKDAY_OF[word] for word in self.vocabulary & _WEEKDAY_OF.keys()}

    @cached_property
    def relative_times(self) -> set[str]:
        return set(_RELATIVE.findall(self.text.lower()))

    def could_mean(self, year: int | None, month: int | None, day: int | None) -> bool:
        """Whether a writer could have worked this date out from when the turn was said."""
        if self.day is None:
            return False
        for one in [year] if year else range(self.day.year - 1, self.day.year + 2):
            with suppress(ValueError):
                first = date(one, month or 1, day or 1).toordinal()
                last = first + (0 if day else 30 if month else 365)
                if first - self.reach <= self.day.toordinal() <= last + self.reach:
                    return True
        return False


def names_in(sentence: str) -> Iterator[str]:
    """Proper names and identifiers. A capital that only opens a sentence shows nothing."""
    for match in _WORD.finditer(sentence):
        word = match[0]
        if word.islower() and word.isalpha():
            continue
        before = sentence[max(match.start() - 3, 0) : match.start()].rstrip(" \"'“‘(*`")
        opens = not (before[-1:].isalnum() or before.endswith((",", "=", "&", "/")))
        is_code = "_" in word or (word[0].isalpha() and not word.isalpha() and "/" not in word)
        is_name = word[0].isupper() and not (opens and word.istitle())
        stands_out = is_code or is_name or word[1:] != word[1:].lower()
        if stands_out and word[0].isalpha() and not _NOT_NAMES.issuperset(english.split(word)):
            yield word


def missing_names(sentence: str, sources: Sequence[Source], people: set[str]) -> Iterator[str]:
    sentence = _RECORD_ID.sub("", sentence)
    for name in names_in(sentence):
        parts = [part for part in english.split(name) if part not in people]
        if all(part in MONTHS or part in _WEEKDAY_OF for part in parts):
            continue
        if any(_gives_name(one, parts) for one in sources):
            continue
        # "New York" for "NYC", "TypeScript" for "TS", and "Fly.io" for "Fly".
        runs = [_initials(run) for run in _CAPITALISED_RUN.findall(sentence) if name in run]
        short = (word for one in sources for word in one.capitalised if len(word) <= 4)
        if runs and any(word.startswith(tuple(runs)) for word in short):
            continue
        head, dot, _ = name.partition(".")
        bare = re.compile(rf"\b{re.escape(head)}\b(?!\.\w)")
        if not (dot and head.istitle() and any(bare.search(one.text) for one in sources)):
            yield name


def _initials(run: str) -> str:
    return "".join(filter(str.isupper, run)).lower()


def _gives_name(source: Source, parts: list[str]) -> bool:
    return all(
        part in source.vocabulary
        or english.stem(part) in source.stems
        or part in source.initials
        or any(is_same_name(part, other) for other in source.capitalised)
        for part in parts
    )


def is_same_name(one: str, other: str) -> bool:
    """Takes Mel for Melanie and Shephard for Shepherd, but not Ann for Anna."""
    short, long = sorted((one, other), key=len)
    if len(short) == len(long):
        slips = len(short) >= 7 and short.isalpha() and long.isalpha()
        return sum(a != b for a, b in zip(short, long, strict=True)) <= slips
    return len(short) >= 3 and len(long) - len(short) >= 2 and long.startswith(short)


def missing_numbers(sentence: str, sources: Sequence[Source], *, may_count: bool) -> Iterator[str]:
    """`may_count`: a summary may say "three options" of a list that gives no number."""
    if not _DIGITS.search(sentence) and NUMBER_WORDS.isdisjoint(english.split(sentence)):
        return
    sentence = _LOOSE_NUMBERS.sub(" ", _RECORD_ID.sub(" ", sentence))
    claim = Wording(_SPELT_COUNTS.sub(" ", sentence) if may_count else sentence)
    rest, dates = claim.dated
    for readings in dates:
        if not any(_gives_date(one, readings) for one in sources):
            month, day, year = readings[0]
            yield f"{day} {_month_name(month)} {year or ''}".rstrip()
    numbers = [word for word in rest.split() if word.lstrip("-")[:1].isdigit()]
    # A telephone number may be grouped in another way.
    runs = [
        run for groupings in claim.digit_runs.values() for run in groupings if not run.isdecimal()
    ]
    given = {
        n
        for run in runs
        if any(value_occurs(run, one) for one in sources)
        for n in _DIGITS.findall(run)
    }
    for number in dict.fromkeys(numbers):
        is_given = number in given or any(_gives_number(one, number) for one in sources)
        if not is_given and not _is_worked_out_year(number, sources):
            yield number


def _month_name(month: int) -> str:
    return next((name for name, number in MONTHS.items() if number == month), str(month)).title()


def _gives_date(source: Source, readings: list[Date]) -> bool:
    if all_among([readings], source.dated[1]):
        return True
    return any(
        source.could_mean(year, month, day)
        or (str(day) in source.quantities and source.months <= {month} and not source.dated[1])
        for month, day, year in readings
        # Beside a date that was spelt out, another one is a change, unless it is the turn's own.
        if not source.dated[1]
        or (source.day and (source.day.month, source.day.day) == (month, day))
    )


def _gives_number(source: Source, number: str) -> bool:
    if number.lstrip("-") in source.quantities or number in source.vocabulary:
        return True
    if value_occurs(number, source) or f" {number} " in source.dated[0]:
        return True
    if any(count == number and word in source.vocabulary for word, count in _COUNTS.items()):
        return True
    return number.endswith(":00") and str(int(number[:2]) % 12 or 12) in source.quantities


def _is_worked_out_year(number: str, sources: Sequence[Source]) -> bool:
    if not _is_year(number) or any(_is_year(n) for one in sources for n in one.quantities):
        return False
    return any(one.could_mean(int(number), None, None) for one in sources)


def _is_year(number: str) -> bool:
    return len(number) == 4 and number.isdecimal() and number[:2] in ("19", "20")


def missing_times(sentence: str, claim: Source, sources: Sequence[Source]) -> Iterator[str]:
    """Months, weekdays and phrases such as "last week"."""
    for name in names_in(sentence):
        word = name.lower()
        if word in MONTHS and not claim.dated[1]:
            month = MONTHS[word]
            months = {one for source in sources for one in source.months}
            is_worked_out = any(one.could_mean(None, month, None) for one in sources)
            # If the evidence names a month that the claim lacks, this one has replaced it.
            if month not in months and not (is_worked_out and months <= claim.months):
                yield name
        elif word in _WEEKDAY_OF and not any(_gives_weekday(one, word) for one in sources):
            yield name
    if phrases := _RELATIVE.findall(sentence.lower()):
        given = {phrase for one in sources for phrase in one.relative_times}
        if given - claim.relative_times:
            yield from (one for one in phrases if one not in given)


def _gives_weekday(source: Source, word: str) -> bool:
    if source.weekdays or source.day is None:
        return _WEEKDAY_OF[word] in source.weekdays
    offsets = {"yesterday": -1, "tomorrow": 1, "today": 0, "tonight": 0}
    meant = {source.day.weekday() + offsets[one] for one in source.vocabulary & offsets.keys()}
    return _WEEKDAY_OF[word] in {day % 7 for day in meant} or bool(source.dated[1])
