"""The RFC 6962 Merkle tree, with SHA-256."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256

from memvouch_protocol.errors import Tampered

HASH_BYTES = 32
EMPTY_ROOT = sha256().digest()

Nodes = Callable[[int, int], bytes]
"""Gives the root of the complete subtree at (level, position). Level 0 holds the leaves."""


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def subtrees(start: int, end: int) -> Iterator[tuple[int, int]]:
    """The fewest complete subtrees, as (level, position), that cover leaves start to end - 1."""
    while start < end:
        level = (end - start).bit_length() - 1
        if start:
            level = min(level, (start & -start).bit_length() - 1)
        yield level, start >> level
        start += 1 << level


def _join(peaks: Sequence[bytes]) -> bytes:
    if not peaks:
        return EMPTY_ROOT
    root = peaks[-1]
    for peak in peaks[-2::-1]:
        root = sha256(b"\x01" + peak + root).digest()
    return root


def range_root(nodes: Nodes, start: int, end: int) -> bytes:
    return _join([nodes(level, position) for level, position in subtrees(start, end)])


class Frontier:
    """The roots of a tree's largest complete subtrees: all that is needed to extend it."""

    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size = size
        self.peaks = list(peaks)

    def append(self, node: bytes, level: int = 0) -> list[bytes]:
        """Add a leaf or an aligned subtree. Returns it and each larger subtree it completes."""
        completed = [node]
        carry = self.size >> level
        while carry & 1:
            node = node_hash(self.peaks.pop(), node)
            completed.append(node)
            carry >>= 1
        self.peaks.append(node)
        self.size += 1 << level
        return completed

    def extended(self, nodes: Nodes, size: int) -> "Frontier":
        """This tree grown to `size`. Its root covers the old peaks, so it proves consistency."""
        grown = Frontier(self.size, self.peaks)
        for level, position in subtrees(self.size, size):
            grown.append(nodes(level, position), level)
        return grown

    def root(self) -> bytes:
        return _join(self.peaks)


def root_of(leaves: Iterable[bytes]) -> bytes:
    """The root over these leaf hashes."""
    frontier = Frontier()
    for leaf in leaves:
        frontier.append(leaf)
    return frontier.root()


def _descend(index: int, size: int) -> Iterator[tuple[range, range]]:
    """From the root down to leaf `index`: the leaves under each node, and under its sibling."""
    start, end = 0, size
    while end - start > 1:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        if index < middle:
            yield range(start, middle), range(middle, end)
            end = middle
        else:
            yield range(middle, end), range(start, middle)
            start = middle


def _inclusion_path(index: int, size: int) -> list[range]:
    return [sibling for _, sibling in _descend(index, size)][::-1]


def _consistency_path(old: int, new: int) -> list[range]:
    """The highest node that ends where the old tree does, then its siblings up to the root."""
    path = []
    for node, sibling in _descend(old - 1, new):
        path.append(sibling)
        if node.stop == old:
            path.append(node)
            break
    return path[::-1]


def inclusion_proof(nodes: Nodes, index: int, size: int) -> list[bytes]:
    return [range_root(nodes, span.start, span.stop) for span in _inclusion_path(index, size)]


def consistency_proof(nodes: Nodes, old: int, new: int) -> list[bytes]:
    if old in (0, new):
        return []
    path = _consistency_path(old, new)
    if path[0].start == 0:  # that node is the old root, which the checker has
        del path[0]
    return [range_root(nodes, span.start, span.stop) for span in path]


def _are_hashes(*values: bytes) -> bool:
    return all(len(value) == HASH_BYTES for value in values)


def verify_inclusion(
    leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes
) -> None:
    path = _inclusion_path(index, size)
    if 0 <= index < size and len(proof) == len(path) and _are_hashes(leaf, root, *proof):
        node = leaf
        for span, sibling in zip(path, proof, strict=True):
            node = node_hash(sibling, node) if span.start < index else node_hash(node, sibling)
        if node == root:
            return
    raise Tampered(f"Entry {index} is not in the signed tree.", check="T1", entry=index)


def verify_consistency(
    old: int, new: int, proof: Sequence[bytes], old_root: bytes, new_root: bytes
) -> None:
    """As in RFC 9162, there is no proof from the empty tree: it would say nothing."""
    if 0 < old <= new and _are_hashes(old_root, new_root, *proof):
        path = _consistency_path(old, new) if old < new else [range(old)]
        hashes = [old_root, *proof] if path[0].start == 0 else proof
        if len(hashes) == len(path):
            before = after = hashes[0]
            for span, sibling in zip(path[1:], hashes[1:], strict=True):
                if span.start < old:
                    before, after = node_hash(sibling, before), node_hash(sibling, after)
                else:
                    after = node_hash(after, sibling)
            if (before, after) == (old_root, new_root):
                return
    raise Tampered(f"The tree of {new} entries does not extend the one of {old}.", check="T2")
