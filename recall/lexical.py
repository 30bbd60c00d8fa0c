"""BM25 over the candidates alone, so that records out of view never sway a ranking."""

import math
from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np
from blake3 import blake3

from ..ledger.snapshot import Snapshot
from ..projections.tables import cache, search
from ..text.word_forms import forms_of
from .candidates import Candidates, Floats, Ints, numbers

# As FTS5 has them. A word in over half of the records weighs next to nothing.
_K1, _B, _LEAST_WEIGHT = 1.2, 0.75, 1e-6
_CACHED_WORDS, _CACHED_GAINS = 128, 64

# The seqs that have a word, and how often each does.
_Postings = tuple[Ints, Floats]


class Lexical(msgspec.Struct, frozen=True):
    bm25: Floats
    # For each word of the query, the seqs whose text has it, ascending.
    having: dict[str, Ints]

    def words_of(self, seq: int) -> list[str]:
        return [
            word
            for word, seqs in self.having.items()
            if (at := seqs.searchsorted(seq)) < len(seqs) and seqs[at] == seq
        ]


def _postings(snapshot: Snapshot, forms: dict[str, str]) -> _Postings:
    """`forms` has each stem that counts as the word, with a spelling that has that stem."""

    def read() -> _Postings:
        return _counted([numbers(search.occurrences(snapshot.db, one)) for one in forms.values()])

    def extend(held: _Postings, size: int) -> _Postings:
        later = (search.later_occurrences(snapshot, one, size) for one in forms.values())
        seqs, counts = _counted([np.array(one, np.int64) for one in later])
        if not len(seqs):
            return held
        return np.concatenate((held[0], seqs)), np.concatenate((held[1], counts))

    key = blake3(" ".join(sorted(forms)).encode()).digest()
    return cache.of(snapshot).get("postings", read, key, _CACHED_WORDS, extend)


def _counted(occurrences: list[Ints]) -> _Postings:
    seqs = occurrences[0] if len(occurrences) == 1 else np.sort(np.concatenate(occurrences))
    is_edge = np.ones(len(seqs) + 1, bool)
    is_edge[1:-1] = seqs[1:] != seqs[:-1]
    edges = np.flatnonzero(is_edge)
    return seqs[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32)


def lexical(snapshot: Snapshot, candidates: Candidates, words: Sequence[str]) -> Lexical:
    """An author's name counts as a word of their turns.

    Otherwise a name would favour the turns that address a person over the turns by that person.
    """
    bm25, having, seen = np.zeros(len(candidates), np.float32), {}, set[str]()
    for word in words:
        forms = {search.stem(snapshot.db, one) or one: one for one in forms_of(word)}
        if not seen.issuperset(forms):
            seen.update(forms)
            postings = _postings(snapshot, forms)
            key = (candidates.identity, blake3(word.encode()).digest())
            work_out = partial(_gains, candidates, word, postings)
            np.add.at(bm25, *cache.of(snapshot).get("gains", work_out, key, _CACHED_GAINS))
            having[word] = postings[0]
    return Lexical(bm25, having)


def _gains(candidates: Candidates, word: str, postings: _Postings) -> tuple[Ints, Floats]:
    """The places that have the word, and what it adds to the BM25 of each."""
    places, counts = candidates.places(postings[0]), postings[1]
    if places.min(initial=0) < 0:
        kept = np.flatnonzero(places >= 0)
        places, counts = places[kept], counts[kept]
    if (authored := candidates.authored_by(word)) is not None:
        places, counts = _with_authored(places, counts, authored)
    odds = (len(candidates) - len(places) + 0.5) / (len(places) + 0.5)
    weight = max(math.log(odds), _LEAST_WEIGHT)
    per_word = _K1 * _B / max(candidates.mean_length, 1.0)
    damping = _K1 * (1 - _B) + per_word * candidates.length[places]
    return places, weight * (_K1 + 1) * counts / (counts + damping)


def _with_authored(places: Ints, counts: Floats, authored: Ints) -> _Postings:
    """One more occurrence for each of the `authored` places."""
    if not len(authored):
        return places, counts
    at = np.searchsorted(authored, places)
    is_own = authored.take(at, mode="clip") == places
    own = np.ones(len(authored), np.float32)
    own[at[is_own]] += counts[is_own]
    return np.concatenate((authored, places[~is_own])), np.concatenate((own, counts[~is_own]))
