"""How near in meaning each candidate is to a query."""

from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..ledger.base.errors import Error
from ..ledger.kinds.base import Scoped
from ..ledger.snapshot import Snapshot
from ..projections.tables import cache, vectors
from . import embedder
from .candidates import Floats, Ints, Mask
from .embedder import Model
from .endpoint import ModelFailed

# A reader embeds this many of the newest records that lack a vector, and keeps those in memory.
_MOST_EMBEDDED_IN_PASSING = 16
# The mean vector is subtracted to remove what all texts share. With fewer vectors than this, it
# would remove what they are about.
_FEWEST_TO_CENTRE = 20
_MEAN_SAMPLE = 4_096
_CHUNK_ROWS = 1_024


class Meaning(msgspec.Struct, frozen=True):
    cosines: Floats
    has_vector: Mask


class _Matrix:
    """One connection's vectors, each at its record's seq. A record's vector never changes."""

    def __init__(self, model: Model) -> None:
        self.fingerprint = model.fingerprint
        self.rows = np.zeros((0, model.dimensions), np.int8)
        self.has = np.zeros(0, bool)
        self._size, self._hash, self._erased = 0, b"", 0

    def follow(self, snapshot: Snapshot) -> None:
        """Forget what was erased, and everything if the ledger is no longer the one it was."""
        tree, erased = snapshot.head.tree, snapshot.controls.erased
        if self._size > tree.size or (self._size and tree.event_hash(self._size) != self._hash):
            self.rows, self.has = self.rows[:0].copy(), self.has[:0].copy()
        if snapshot.size >= len(self.has):
            held, length = np.flatnonzero(self.has), snapshot.size * 5 // 4 + 64
            rows, has = np.zeros((length, self.rows.shape[1]), np.int8), np.zeros(length, bool)
            rows[held], has[held] = self.rows[held], True
            self.rows, self.has = rows, has
        if len(erased) != self._erased:
            self.rows[list(erased)], self.has[list(erased)] = 0, False
        self._size, self._hash, self._erased = tree.size, snapshot.head.hash, len(erased)

    def fill(self, snapshot: Snapshot, model: Model, seqs: Ints) -> None:
        # An open batch may yet be undone, and its seqs given to other records.
        seqs = seqs[seqs <= snapshot.head.tree.size]
        for seq, vector in vectors.read(
            snapshot.db, seqs[~self.has[seqs]].tolist(), model.dimensions
        ):
            self._put(seq, vector)
        newest = map(snapshot.event, seqs[~self.has[seqs]][-_MOST_EMBEDDED_IN_PASSING:].tolist())
        bodies = {one.seq: one.body for one in newest if isinstance(one.body, Scoped)}
        for seq, vector in zip(bodies, model.embed_records([*bodies.values()]), strict=True):
            self._put(seq, vector)

    def _put(self, seq: int, vector: bytes) -> None:
        self.rows[seq], self.has[seq] = np.frombuffer(vector, np.int8), True


def meaning_of(snapshot: Snapshot, query: str, seqs: Ints) -> Meaning | str:
    """The cosines, or why there are none."""
    lasting = cache.of(snapshot).lasting
    if (fingerprint := vectors.model(snapshot.db)) is None:
        lasting.pop("vectors", None)
        return "Embeddings are off. `tallybook embed` switches them on."
    try:
        model = embedder.find(fingerprint, Path(snapshot.db.filename))
        asked = np.frombuffer(model.embed(query), np.int8)
    except Error as cause:
        return str(cause)
    matrix = lasting.get("vectors")
    if matrix is None or matrix.fingerprint != fingerprint:
        matrix = lasting["vectors"] = _Matrix(model)
    matrix.follow(snapshot)
    # Records that the model fails on are counted as lacking a vector.
    with suppress(ModelFailed):
        matrix.fill(snapshot, model, seqs)
    has_vector, cosines = matrix.has[seqs], np.zeros(len(seqs), np.float32)
    cosines[has_vector] = _cosines(matrix.rows, seqs[has_vector], asked)
    return Meaning(cosines, has_vector)


def plain_cosines(snapshot: Snapshot, query: str, seqs: list[int]) -> dict[int, float]:
    """For a fixed threshold: each depends on its own record alone. Empty without embeddings."""
    found: dict[int, float] = {}
    for start in range(0, len(seqs), _MOST_EMBEDDED_IN_PASSING):
        few = seqs[start : start + min(_MOST_EMBEDDED_IN_PASSING, _FEWEST_TO_CENTRE - 1)]
        if isinstance(meaning := meaning_of(snapshot, query, np.array(few)), str):
            break
        found.update(zip(few, meaning.cosines.tolist(), strict=True))
    return found


def _unit(rows: NDArray[np.int8]) -> NDArray[np.float32]:
    floats = rows.astype(np.float32)
    floats /= np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))[:, None]
    return floats


def _cosines(rows: NDArray[np.int8], seqs: Ints, asked: NDArray[np.int8]) -> Floats:
    """After taking the mean vector from both sides, which removes what all the texts share."""
    mean = np.zeros(len(asked), np.float32)
    if len(seqs) >= _FEWEST_TO_CENTRE:
        mean = _unit(rows[seqs[:: len(seqs) // _MEAN_SAMPLE + 1]]).mean(axis=0)
    query = _unit(asked[None])[0] - mean
    query /= max(float(np.linalg.norm(query)), 1e-6)
    cosines = np.zeros(len(seqs), np.float32)
    for start in range(0, len(seqs), _CHUNK_ROWS):
        centred = _unit(rows[seqs[start : start + _CHUNK_ROWS]])
        centred -= mean
        lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
        cosines[start : start + _CHUNK_ROWS] = centred @ query / np.maximum(lengths, 1e-3)
    return cosines
