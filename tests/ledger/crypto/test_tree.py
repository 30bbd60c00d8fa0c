"""The tree's proofs, against RFC 6962 written out naively and against published vectors."""

import json
from base64 import b64decode
from hashlib import sha256

import pytest

from support import shared
from tallybook.ledger.crypto import tree

LEAVES = [bytes([number]) for number in range(40)]


def half(leaves):
    return max(1 << power for power in range(8) if 1 << power < len(leaves))


def naive_root(leaves):
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    k = half(leaves)
    return sha256(b"\1" + naive_root(leaves[:k]) + naive_root(leaves[k:])).digest()


def naive_path(index, leaves):
    if len(leaves) == 1:
        return []
    k = half(leaves)
    if index < k:
        return [*naive_path(index, leaves[:k]), naive_root(leaves[k:])]
    return [*naive_path(index - k, leaves[k:]), naive_root(leaves[:k])]


def naive_consistency(old, leaves, is_whole=True):
    if old == len(leaves):
        return [] if is_whole else [naive_root(leaves)]
    k = half(leaves)
    if old <= k:
        return [*naive_consistency(old, leaves[:k], is_whole), naive_root(leaves[k:])]
    return [*naive_consistency(old - k, leaves[k:], False), naive_root(leaves[:k])]


def node(level, index):
    return tree.subtree_root(LEAVES[index << level : (index + 1) << level])


def spoiled(path):
    yield [*path, bytes(32)]
    for at in range(len(path)):
        yield path[:at] + path[at + 1 :]
        yield [*path[:at], bytes(32), *path[at + 1 :]]


@pytest.mark.parametrize("size", range(1, len(LEAVES) + 1))
def test_every_proof_is_the_naive_one_and_no_other_holds(size):
    leaves = LEAVES[:size]
    root = naive_root(leaves)
    for index in range(size):
        path = tree.inclusion_path(node, index, size)
        claim = {"leaf": tree.leaf_hash(leaves[index]), "size": size, "root": root}
        assert path == naive_path(index, leaves)
        holding = [n for n in range(-1, size + 1) if tree.proves_inclusion(path, index=n, **claim)]
        assert holding == [index]
        assert not any(tree.proves_inclusion(bad, index=index, **claim) for bad in spoiled(path))

        path = tree.consistency_path(node, index + 1, size)
        old_root = naive_root(leaves[: index + 1])
        claim = {"old_size": index + 1, "size": size, "root": root}
        assert path == naive_consistency(index + 1, leaves)
        assert tree.proves_consistency(path, old_root=old_root, **claim)
        assert not tree.proves_consistency(path, old_root=bytes(32), **claim)
        for bad in spoiled(path):
            assert not tree.proves_consistency(bad, old_root=old_root, **claim)


def vectors(name):
    cases = json.loads(shared(f"vectors/{name}.json").read_text())
    assert {case["wantErr"] for case in cases} == {True, False}
    return [(case, [b64decode(one) for one in case["proof"] or ()]) for case in cases]


def test_the_inclusion_vectors():
    for case, path in vectors("inclusion"):
        leaf, root = b64decode(case["leafHash"]), b64decode(case["root"])
        holds = tree.proves_inclusion(
            path, leaf=leaf, index=case["leafIdx"], size=case["treeSize"], root=root
        )
        assert holds != case["wantErr"], case


def test_the_consistency_vectors():
    for case, path in vectors("consistency"):
        old_root, root = b64decode(case["root1"]), b64decode(case["root2"])
        holds = tree.proves_consistency(
            path, old_size=case["size1"], old_root=old_root, size=case["size2"], root=root
        )
        assert holds != case["wantErr"], case
