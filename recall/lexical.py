"""BM25 over the candidates alone, so that records out of view never sway a ranking."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
from blake3 import blake3

from ..ledger.snapshot import Snapshot
from ..projections.tables import cache, search
from .candidates import Candidates, Floats, Ints, numbers

# As FTS5 has them. A word in over half of the records weighs next to nothing.
_K1, _B, _LEAST_WEIGHT = 1.2, 0.75, 1e-6
_CACHED_WORDS = 128

# The seqs that have a word, and how often each does.
_Postings = tuple[Ints, Floats]


class Lexical(msgspec.Struct, frozen=True):
    bm25: Floats
    # For each word of the query, the places whose text has it, ascending.
    having: dict[str, Ints]

    def words_at(self, place: int) -> list[str]:
        return [
            word
            for word, places in self.having.items()
            if (at := np.searchsorted(places, place)) < len(places) and places[at] == place
        ]


def _postings(snapshot: Snapshot, word: str, stem: str) -> _Postings:
    def read() -> _Postings:
        return _counted(numbers(search.occurrences(snapshot.db, word)))

    def extend(held: _Postings, size: int) -> _Postings:
        seqs, counts = _counted(np.array(search.later_occurrences(snapshot, word, size), np.int64))
        return np.concatenate((held[0], seqs)), np.concatenate((held[1], counts))

    key = blake3(stem.encode()).digest()
    return cache.of(snapshot).get("postings", read, key, _CACHED_WORDS, extend)


def _counted(seqs: Ints) -> _Postings:
    is_edge = np.ones(len(seqs) + 1, bool)
    is_edge[1:-1] = seqs[1:] != seqs[:-1]
    edges = np.flatnonzero(is_edge)
    return seqs[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32)


def lexical(snapshot: Snapshot, candidates: Candidates, words: Sequence[str]) -> Lexical:
    """An author's name counts as a word of their turns.

    Otherwise a name would favour the turns that address a person over the turns by that person.
    """
    size = len(candidates)
    bm25, having = np.zeros(size, np.float32), {}
    per_word = _K1 * _B / max(candidates.mean_length, 1.0)
    stems = {search.stem(snapshot.db, word) or word: word for word in words}
    for stem, word in stems.items():
        seqs, counts = _postings(snapshot, word, stem)
        places = candidates.places(seqs)
        is_candidate = places >= 0
        places, counts = places[is_candidate], counts[is_candidate]
        having[word] = places
        if (authored := candidates.authored_by([word])) is not None:
            every = authored.astype(np.float32)
            every[places] += counts
            places = np.flatnonzero(every > 0)
            counts = every[places]
        weight = max(math.log((size - len(places) + 0.5) / (len(places) + 0.5)), _LEAST_WEIGHT)
        damping = _K1 * (1 - _B) + per_word * candidates.length[places]
        bm25[places] += weight * (_K1 + 1) * counts / (counts + damping)
    return Lexical(bm25, having)
