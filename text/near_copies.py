"""Texts that have nearly the same words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from . import terms

_LEAST_OVERLAP = 0.8
# Bounds the work where many texts follow one template.
_COMPARED_PER_WORD = 20
# Unlike in a query, only words that never change a statement's sense are left out.
_FILLERS = frozenset({"a", "an", "the", "s"})
_NEGATIONS = frozenset({"no", "not", "never", "t", "without"})


def _sense_marks(words: frozenset[str]) -> set[str]:
    """Texts that differ in one of these say different things, however long they are."""
    return {word for word in words if word in _NEGATIONS or any(map(str.isdigit, word))}


def near_copies(texts: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """For each text that repeats an earlier one: both their indexes, and their overlap."""
    sets = [frozenset(terms.terms(text)) - _FILLERS for text in texts]
    frequency = Counter(word for words in sets for word in words)
    having: dict[str, list[int]] = defaultdict(list)
    for index, words in enumerate(sets):
        # Two sets that overlap enough must share one of their rarest few words.
        few = len(words) - math.floor(_LEAST_OVERLAP * len(words)) + 1
        rarest = sorted(words, key=lambda word: (frequency[word], word))[:few]
        others = {other for word in rarest for other in having[word][-_COMPARED_PER_WORD:]}
        alike = [
            (overlap, -other)
            for other in others
            if (overlap := len(words & sets[other]) / len(words | sets[other])) >= _LEAST_OVERLAP
            and not _sense_marks(words ^ sets[other])
        ]
        if alike:
            overlap, other = max(alike)
            yield index, -other, overlap
        for word in rarest:
            having[word].append(index)
