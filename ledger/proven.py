"""The stored tree, read so that every hash handed out is proved against a root."""

import apsw

from .base.errors import tampered
from .crypto import tree
from .crypto.tree import TILE_LEVEL, TILE_SIZE, Frontier

_MAX_CACHED_TILES = 8_192


class ProvenTree:
    def __init__(self, db: apsw.Connection, frontier: Frontier) -> None:
        """The caller vouches for the frontier. All else is proved down from it."""
        self._db = db
        self._nodes: dict[tuple[int, int], bytes] = {}
        self._tiles: dict[int, list[bytes]] = {}
        self.frontier = frontier

    @classmethod
    def load(cls, db: apsw.Connection, size: int, root: bytes) -> "ProvenTree":
        peak_hashes = [_stored_node(db, level, index) for level, index in tree.peaks(0, size)]
        if tree.fold(peak_hashes) != root:
            raise tampered("The ledger's events do not add up to its signed head")
        return cls(db, Frontier(size, peak_hashes))

    @property
    def size(self) -> int:
        return self.frontier.size

    def grow_to(self, frontier: Frontier) -> None:
        """Move to a tree that extends this one. What was proved stays proved."""
        self.frontier = frontier

    def root_at(self, size: int) -> bytes:
        return tree.range_root(self.node, 0, size)

    def event_hash(self, seq: int) -> bytes:
        index, position = divmod(seq - 1, TILE_SIZE)
        tile = self._tiles.get(index)
        if tile is None or position >= len(tile):
            tile = self._prove_tile(index)
        return tile[position]

    def node(self, level: int, index: int) -> bytes:
        if level < TILE_LEVEL:
            first = (index << level) + 1
            return tree.subtree_root([self.event_hash(first + n) for n in range(1 << level)])
        proven = self._nodes.get((level, index)) or self._peak(level, index)
        if proven is None:
            left, right = (_stored_node(self._db, level, i) for i in (index & ~1, index | 1))
            if tree.node_hash(left, right) != self.node(level + 1, index >> 1):
                raise tampered("The ledger's tree does not match its signed head")
            self._nodes[level, index & ~1], self._nodes[level, index | 1] = left, right
            proven = right if index & 1 else left
        return proven

    def _peak(self, level: int, index: int) -> bytes | None:
        above = self.size >> level
        if index >= above:
            raise ValueError(f"node {level}/{index} is outside a tree of {self.size}")
        is_peak = above & 1 and index == above - 1
        return self.frontier.peak_hashes[above.bit_count() - 1] if is_peak else None

    def _prove_tile(self, index: int) -> list[bytes]:
        start = index * TILE_SIZE
        end = min(start + TILE_SIZE, self.size)
        hashes = _stored_hashes(self._db, start, end)
        for level, peak_index in tree.peaks(start, end):
            first = (peak_index << level) - start
            expected = (self.node if level == TILE_LEVEL else self._peak)(level, peak_index)
            if tree.subtree_root(hashes[first : first + (1 << level)]) != expected:
                raise tampered(f"Events {start + 1} to {end} do not match the signed head")
        if len(self._tiles) >= _MAX_CACHED_TILES:
            self._tiles.clear()
            self._nodes.clear()
        self._tiles[index] = hashes
        return hashes


def _stored_hashes(db: apsw.Connection, start: int, end: int) -> list[bytes]:
    query = "SELECT hash FROM events WHERE seq > ? AND seq <= ? ORDER BY seq"
    hashes = [digest for (digest,) in db.execute(query, (start, end)) if type(digest) is bytes]
    if len(hashes) != end - start:
        raise tampered(f"An event between {start + 1} and {end} is missing")
    return hashes


def _stored_node(db: apsw.Connection, level: int, index: int) -> bytes:
    if level < TILE_LEVEL:
        return tree.subtree_root(_stored_hashes(db, index << level, (index + 1) << level))
    digest = db.execute("SELECT hash FROM tree WHERE node = ?", (tree.node_id(level, index),)).get
    if type(digest) is not bytes or len(digest) != 32:
        raise tampered("A node of the ledger's tree is missing")
    return digest
