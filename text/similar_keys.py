"""Keys that may name one thing: `port` and `server_port`, `timeZone` and `timezone`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import Stemmer

from .folding import fold, words

_STEMMER = Stemmer.Stemmer("english", 0)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMBER = re.compile(r"\d+")
_FILLERS = frozenset({"a", "an", "the", "of", "my", "our", "s", "current"})
_SHORT_FORMS = {
    "db": "database",
    "env": "environment",
    "lang": "language",
    "repo": "repository",
    "dir": "directory",
    "config": "configuration",
    "addr": "address",
    "tz": "timezone",
    "max": "maximum",
    "min": "minimum",
    "num": "number",
    "prod": "production",
}
_ONE_MORE_WORD = 0.7
_ONE_TYPO = 0.8
_COMPARED_PER_WORD = 20


class _Form(NamedTuple):
    stems: frozenset[str]
    letters: str


def words_of(key: str) -> list[str]:
    return [word for word in words(fold(_HUMP.sub(" ", key))) if word not in _FILLERS]


def stems_of(plain: list[str]) -> list[str]:
    return [*map(_STEMMER.stemWord, plain)]


def numbers_in(key: str) -> list[str]:
    return _NUMBER.findall(key)


def _form(key: str) -> _Form:
    spelled = [_SHORT_FORMS.get(word, word) for word in words_of(key)]
    return _Form(frozenset(stems_of(spelled)), "".join(spelled))


def closest(key: str, others: Iterable[str], *, loosely: bool = False) -> list[str]:
    """The most alike first. `loosely` also takes a key that merely has all the other's words."""
    numbers = numbers_in(key)
    # server-1 and server-2 are siblings.
    rivals = [one for one in others if one != key and (loosely or numbers_in(one) == numbers)]
    if not rivals:
        return []
    form = _form(key)
    scored = ((_likeness(form, _form(one), loosely=loosely), one) for one in rivals)
    return [one for score, one in sorted(scored, key=lambda pair: (-pair[0], pair[1])) if score]


def _likeness(one: _Form, other: _Form, *, loosely: bool = False) -> float:
    if not (one.stems and other.stems):
        return 0
    if one.stems == other.stems or one.letters == other.letters:
        return 1
    left, right = one.stems - other.stems, other.stems - one.stems
    if not (left and right):
        more = len(left | right)
        return _ONE_MORE_WORD / more if loosely or more == 1 else 0
    if len(left) == len(right) == 1 and _is_typo(min(left), min(right), loosely=loosely):
        return _ONE_TYPO
    return 0


def _is_typo(one: str, other: str, *, loosely: bool) -> bool:
    """Short words that differ in a letter are usually two words: port and sort, east and west."""
    if min(len(one), len(other)) < (3 if loosely else 5) or abs(len(one) - len(other)) > 1:
        return False
    while one and one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    return is_swap or one[1:] in (other, other[1:]) or one == other[1:]


def twins(keys: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """Pairs of positions, and how alike the two are. The work grows with the number of keys."""
    # Imported here, because no write needs it.
    from . import similar_names

    forms, numbers = [*map(_form, keys)], [tuple(_NUMBER.findall(key)) for key in keys]
    pairs = {(first, second) for first, second, _ in similar_names.similar(keys)}
    whole: dict[object, list[int]] = defaultdict(list)
    for position, form in enumerate(forms):
        whole[form.stems, numbers[position]].append(position)
    for position, form in enumerate(forms):
        for stems in (form.stems, *(form.stems - {stem} for stem in form.stems)):
            for other in whole.get((stems, numbers[position]), ())[:_COMPARED_PER_WORD]:
                pairs.add((min(position, other), max(position, other)))
    for first, second in sorted(pairs):
        if first != second and (score := _likeness(forms[first], forms[second])):
            yield first, second, score
