"""Names that probably mean one thing, in any script.

Only names that share an index key are compared, and each with a bounded number of others, so the
work grows with the number of names and not with its square.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .folding import fold, unspaced_runs, words

_SIMILAR = 0.88
_SIMILAR_BY_ONE_TYPO = 0.85
_SIMILAR_WORDS = 0.8
_SHORTEST = 5
_SHORTEST_UNSPACED = 3
_LONGEST = 80
_RARE_GRAMS = 4
_COMPARED_PER_KEY = 12
_LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
_NUMBER_OR_SIGN = re.compile(r"\d+|[+#](?![a-z0-9])")
# A Roman numeral, one letter, or nothing.
_LABEL = re.compile("x{0,3}(ix|iv|v?i{0,3})|[a-z]")


class Likeness(NamedTuple):
    """Two positions in the list of names, and how alike they are, up to 1."""

    first: int
    second: int
    score: float


class _Form(NamedTuple):
    words: list[str]
    letters: str
    # What tells siblings apart: server-01 and server-02, C and C++.
    marks: tuple[str, ...]


def _form(name: str) -> _Form:
    folded = _LEADING_ZEROS.sub("", fold(name))
    parts, marks = words(folded), _NUMBER_OR_SIGN.findall(folded)
    if not folded.isascii():
        marks += [char for char in folded if char.isnumeric() and not char.isdecimal()]
    return _Form(parts, "".join(parts) or name.strip(), tuple(marks))


def similar(names: Sequence[str]) -> list[Likeness]:
    """The most alike first."""
    forms = [_form(name) for name in names]
    scores: dict[tuple[int, int], float] = {}
    first_with: dict[Hashable, int] = {}
    distinct = []
    for position, form in enumerate(forms):
        first = first_with.setdefault((form.letters, form.marks), position)
        if first != position:
            scores[first, position] = 1.0
        elif len(form.letters) <= _LONGEST and _is_long_enough(form.letters):
            distinct.append(position)
    for (a, b), least in _candidates(forms, distinct).items():
        if (score := _score(forms[a], forms[b], least)) is not None:
            scores[a, b] = score
    found = (Likeness(a, b, score) for (a, b), score in scores.items())
    return sorted(found, key=lambda one: (-one.score, one.first, one.second))


def _is_long_enough(letters: str) -> bool:
    return len(letters) >= (_SHORTEST_UNSPACED if unspaced_runs().search(letters) else _SHORTEST)


def _candidates(forms: list[_Form], positions: list[int]) -> dict[tuple[int, int], float]:
    """Pairs worth comparing, each with the score that it must reach."""
    grams = {position: _grams(forms[position].letters) for position in positions}
    frequency = Counter(gram for held in grams.values() for gram in held)
    holders: dict[Hashable, list[int]] = defaultdict(list)
    pairs: dict[tuple[int, int], float] = {}
    for position in positions:
        form, own = forms[position], grams[position]
        # A run of letters that no other name has cannot lead to a similar name.
        shared = sorted((frequency[gram], gram) for gram in own if frequency[gram] > 1)
        for _, gram in shared[:_RARE_GRAMS]:
            others = holders["gram", form.marks, gram]
            for other in others[-_COMPARED_PER_KEY:]:
                if 2 * len(own & grams[other]) >= max(len(own), len(grams[other])):
                    pairs[other, position] = _SIMILAR
            others.append(position)
        for variant in set(_variants(form)):
            others = holders["variant", form.marks, variant]
            pairs.update({(o, position): _SIMILAR_BY_ONE_TYPO for o in others[-_COMPARED_PER_KEY:]})
            others.append(position)
    return pairs


def _grams(letters: str) -> set[str]:
    return {letters[start : start + 3] for start in range(len(letters) - 2)}


def _variants(form: _Form) -> Iterator[str]:
    """Two names one typo apart, or with their words in another order, share one of these."""
    yield form.letters
    yield " ".join(sorted(form.words))
    for cut in range(len(form.letters)):
        yield form.letters[:cut] + form.letters[cut + 1 :]


def _score(one: _Form, other: _Form, least: float) -> float | None:
    own, others = Counter(one.words), Counter(other.words)
    left, right = "".join((own - others).elements()), "".join((others - own).elements())
    if not left and not right:
        # In a script without spaces, the same characters in another order are another word.
        return None if unspaced_runs().search(one.letters) else 0.95
    # Long names that differ in one whole word are siblings: east and west, VII and VIII.
    if _LABEL.fullmatch(left) and _LABEL.fullmatch(right):
        return None
    if left and right and _ratio(left, right) < _SIMILAR_WORDS:
        return None
    score = _ratio(one.letters, other.letters)
    return round(score, 3) if score >= least else None


def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()
