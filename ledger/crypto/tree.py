"""The RFC 6962 Merkle tree. Pure functions on bytes.

A node is a complete subtree, named by its level (0 for a leaf) and its index in that level.
"""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256

# Nodes below this level are not stored: they are remade from a tile of event hashes.
TILE_LEVEL = 4
TILE_SIZE = 1 << TILE_LEVEL
_HASH_BYTES = 32
# Copying a hasher that holds the prefix is a third quicker than making one.
_leaf_hasher, _node_hasher = sha256(b"\x00").copy, sha256(b"\x01").copy

NodeReader = Callable[[int, int], bytes]


def leaf_hash(data: bytes) -> bytes:
    hasher = _leaf_hasher()
    hasher.update(data)
    return hasher.digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    hasher = _node_hasher()
    hasher.update(left + right)
    return hasher.digest()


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
    hashes = list(map(leaf_hash, leaves))
    while len(hashes) > 1:
        hashes = list(map(node_hash, hashes[::2], hashes[1::2]))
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
            hasher = _leaf_hasher()
            hasher.update(data)
            top = hasher.digest()
            level = 0
            while size >> level & 1:
                hasher = _node_hasher()
                hasher.update(stack.pop() + top)
                top = hasher.digest()
                level += 1
                if level >= TILE_LEVEL:
                    stored.append((node_id(level, size >> level), top))
            stack.append(top)
            size += 1
        self.size = size
        return stored


def _split(width: int) -> int:
    """The largest power of two below the width."""
    return 1 << (width - 1).bit_length() - 1


def inclusion_path(node: NodeReader, index: int, size: int) -> list[bytes]:
    """The audit path of RFC 9162, section 2.1.3.1, from the leaf upward."""
    if not 0 <= index < size:
        raise ValueError(f"leaf {index} is outside a tree of {size}")
    path, start, end = [], 0, size
    while end - start > 1:
        middle = start + _split(end - start)
        if index < middle:
            path.append(range_root(node, middle, end))
            end = middle
        else:
            path.append(range_root(node, start, middle))
            start = middle
    return path[::-1]


def consistency_path(node: NodeReader, old_size: int, size: int) -> list[bytes]:
    """The consistency proof of RFC 9162, section 2.1.4.1."""
    if not 0 < old_size <= size:
        raise ValueError(f"a tree of {size} cannot extend one of {old_size}")
    path, start, end = [], 0, size
    while end != old_size:
        middle = start + _split(end - start)
        if old_size <= middle:
            path.append(range_root(node, middle, end))
            end = middle
        else:
            path.append(range_root(node, start, middle))
            start = middle
    if start:
        path.append(range_root(node, start, end))
    return path[::-1]


def _climb(
    index: int, last: int, start: bytes, path: Sequence[bytes]
) -> tuple[bytes, bytes] | None:
    """From a node to the root of the tree that ends with it, and the root of the whole tree.

    `index` and `last` number the node and the last node of its level. None if the path is not
    of the one length that fits.
    """
    prefix = whole = start
    for sibling in path:
        if last == 0 or len(sibling) != _HASH_BYTES:
            return None
        if index & 1 or index == last:
            prefix, whole = node_hash(sibling, prefix), node_hash(sibling, whole)
            while not index & 1:
                index, last = index >> 1, last >> 1
        else:
            whole = node_hash(whole, sibling)
        index, last = index >> 1, last >> 1
    return (prefix, whole) if last == 0 else None


def proves_inclusion(
    path: Sequence[bytes], *, leaf: bytes, index: int, size: int, root: bytes
) -> bool:
    """`leaf` is the result of `leaf_hash`."""
    if not 0 <= index < size or len(leaf) != _HASH_BYTES:
        return False
    roots = _climb(index, size - 1, leaf, path)
    return roots is not None and roots[1] == root


def proves_consistency(
    path: Sequence[bytes], *, old_size: int, old_root: bytes, size: int, root: bytes
) -> bool:
    if not 0 < old_size <= size:
        return False
    if old_size == size:
        return not path and old_root == root
    # An old tree that is one complete subtree is its own first node, which the proof leaves out.
    nodes = [old_root, *path] if old_size.bit_count() == 1 else path
    if not nodes or len(nodes[0]) != _HASH_BYTES:
        return False
    index, last = old_size - 1, size - 1
    while index & 1:
        index, last = index >> 1, last >> 1
    return _climb(index, last, nodes[0], nodes[1:]) == (old_root, root)
