"""The made-up conversations that every contestant stores. They depend on nothing but a number."""

from collections.abc import Iterator
from itertools import accumulate
from random import Random
from typing import NamedTuple

PER_EPISODE = 100
# The last fifth of an episode's facts supersede its first fifth.
KEYS_PER_EPISODE = 80

_SYLLABLES = [consonant + vowel for consonant in "bdfgkmnprtvz" for vowel in "aiou"]
_THINGS = ["locker", "server", "ticket", "printer", "account", "parcel", "badge", "branch"]
_AUTHORS = ["Ana", "Ben", "Chen", "Dara"]
_COMMON = "project meeting team report customer review budget release design travel"


def made_up_word(number: int, syllables: int) -> str:
    base = len(_SYLLABLES)
    return "".join(_SYLLABLES[number // base**place % base] for place in range(syllables))


# By Zipf's law the first word is in two turns of three, and the last in one of 5,000.
VOCABULARY = [*_COMMON.split(), *(made_up_word(number, 3) for number in range(4990))]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


class Statement(NamedTuple):
    """A turn, and the fact that it states. No other statement has its value."""

    episode: str
    author: str
    text: str
    key: str
    value: str


def statement(number: int) -> Statement:
    episode, place = divmod(number, PER_EPISODE)
    slot = episode * KEYS_PER_EPISODE + place % KEYS_PER_EPISODE
    key = f"{_THINGS[slot % len(_THINGS)]} {slot}"
    value = made_up_word(number * 7919, 5)
    chatter = " ".join(Random(number).choices(VOCABULARY, cum_weights=_WEIGHTS, k=10))
    text = f"My {key} is {value}. About the {chatter}."
    return Statement(f"episode-{episode}", _AUTHORS[number % len(_AUTHORS)], text, key, value)


def statements(start: int, stop: int) -> Iterator[Statement]:
    return map(statement, range(start, stop))


def spread(sample: int, count: int) -> int:
    """The number of a statement. Successive samples fall far apart among `count`."""
    return int((sample + 1) * 0.6180339887 % 1 * count)
