"""The RFC 6962 Merkle tree. Pure functions on bytes.

A node is a complete subtree, named by its level (0 for a leaf) and its index in that level.
"""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256

# Nodes below this level are not stored: they are remade from a tile of event hashes.
TILE_LEVEL = 4
TILE_SIZE = 1 << TILE_LEVEL

NodeReader = Callable[[int, int], bytes]


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def node_id(level: int, index: int) -> int:
    """A stored node's key. It sorts by the size that completes the node, so writes append."""
    return ((index + 1) << level) * 64 + level


def peaks(start: int, end: int) -> list[tuple[int, int]]:
    """The nodes that cover leaves start..end-1, where start begins a subtree of that width."""
    found = []
    while start < end:
        level = (end - start).bit_length() - 1
        found.append((level, start >> level))
        start += 1 << level
    return found


def fold(peak_hashes: Sequence[bytes]) -> bytes:
    if not peak_hashes:
        return sha256(b"").digest()
    root = peak_hashes[-1]
    for left in reversed(peak_hashes[:-1]):
        root = node_hash(left, root)
    return root


def range_root(node: NodeReader, start: int, end: int) -> bytes:
    return fold([node(level, index) for level, index in peaks(start, end)])


def subtree_root(leaves: Sequence[bytes]) -> bytes:
    """The root over a power-of-two number of leaves' data."""
    hashes = [sha256(b"\x00" + data).digest() for data in leaves]
    while len(hashes) > 1:
        pairs = iter(hashes)
        hashes = [sha256(b"\x01" + left + next(pairs)).digest() for left in pairs]
    return hashes[0]


class Frontier:
    """The peaks of a tree: all that is needed to add leaves and to know the root."""

    def __init__(self, size: int = 0, peak_hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self.peak_hashes = list(peak_hashes)

    def copy(self) -> "Frontier":
        return Frontier(self.size, self.peak_hashes)

    def root(self) -> bytes:
        return fold(self.peak_hashes)

    def extend(self, leaves: Iterable[bytes]) -> list[tuple[int, bytes]]:
        """Add leaves' data. Returns the (id, hash) of each node to store, in id order."""
        stored = []
        size, stack = self.size, self.peak_hashes
        for data in leaves:
            top = sha256(b"\x00" + data).digest()
            level = 0
            while size >> level & 1:
                top = sha256(b"\x01" + stack.pop() + top).digest()
                level += 1
                if level >= TILE_LEVEL:
                    stored.append((node_id(level, size >> level), top))
            stack.append(top)
            size += 1
        self.size = size
        return stored
