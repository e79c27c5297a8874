import json
from base64 import b64decode
from functools import cache
from hashlib import sha256

from memvouch_protocol import merkle
from memvouch_protocol.errors import Tampered
from support.forge import Tree
from support.refusals import fails

LARGEST = 66
DATA = tuple(b"entry %d" % n for n in range(LARGEST))
LEAVES = [merkle.leaf_hash(data) for data in DATA]
NODES = Tree(DATA).node
WRONG = bytes(32)


# RFC 6962, section 2.1, word for word.
def split(data):
    return max(2**e for e in range(8) if 2**e < len(data))


@cache
def mth(data):
    if len(data) < 2:
        return sha256(b"\0" + data[0] if data else b"").digest()
    k = split(data)
    return sha256(b"\1" + mth(data[:k]) + mth(data[k:])).digest()


def path(m, data):
    if len(data) == 1:
        return []
    k = split(data)
    if m < k:
        return [*path(m, data[:k]), mth(data[k:])]
    return [*path(m - k, data[k:]), mth(data[:k])]


def subproof(m, data, whole):
    if m == len(data):
        return [] if whole else [mth(data)]
    k = split(data)
    if m <= k:
        return [*subproof(m, data[:k], whole), mth(data[k:])]
    return [*subproof(m - k, data[k:], False), mth(data[:k])]


def damaged(proof):
    yield [*proof, WRONG]
    for n in range(len(proof)):
        yield [*proof[:n], WRONG, *proof[n + 1 :]]
        yield [*proof[:n], *proof[n + 1 :]]


def accepts(verify, *arguments):
    try:
        verify(*arguments)
    except Tampered:
        return False
    return True


def test_every_root_is_the_rfcs():
    for size in range(LARGEST + 1):
        assert merkle.root_of(LEAVES[:size]) == mth(DATA[:size])
        assert merkle.range_root(NODES, 0, size) == mth(DATA[:size])


def test_a_frontier_extends_to_every_larger_tree_and_is_itself_unchanged():
    frontier = merkle.Frontier()
    for old in range(LARGEST):
        for new in range(old, LARGEST + 1):
            grown = frontier.extended(NODES, new)
            assert (grown.size, grown.root()) == (new, mth(DATA[:new]))
        assert frontier.root() == mth(DATA[:old])
        frontier.append(LEAVES[old])


def test_a_frontier_from_another_history_never_extends_to_the_root():
    frontier = merkle.Frontier()
    for leaf in [WRONG, *LEAVES[1:]]:
        frontier.append(leaf)
        assert frontier.extended(NODES, LARGEST).root() != mth(DATA)


def test_every_inclusion_proof_is_the_rfcs_and_no_other_passes():
    for size in range(1, LARGEST + 1):
        root = mth(DATA[:size])
        for index, leaf in enumerate(LEAVES[:size]):
            proof = merkle.inclusion_proof(NODES, index, size)
            assert proof == path(index, DATA[:size])
            merkle.verify_inclusion(leaf, index, size, proof, root)
            for other in (index - 1, index + 1):
                assert not accepts(merkle.verify_inclusion, leaf, other, size, proof, root)
            for bad in damaged(proof):
                assert not accepts(merkle.verify_inclusion, leaf, index, size, bad, root)


def test_every_consistency_proof_is_the_rfcs_and_no_other_passes():
    for new in range(1, LARGEST + 1):
        for old in range(1, new + 1):
            before, after = mth(DATA[:old]), mth(DATA[:new])
            proof = merkle.consistency_proof(NODES, old, new)
            assert proof == subproof(old, DATA[:new], True)
            merkle.verify_consistency(old, new, proof, before, after)
            assert not accepts(merkle.verify_consistency, old, new, proof, WRONG, after)
            assert not accepts(merkle.verify_consistency, old, new, proof, before, WRONG)
            for bad in damaged(proof):
                assert not accepts(merkle.verify_consistency, old, new, bad, before, after)


def test_nothing_is_proved_about_the_empty_tree():
    with fails("T1", Tampered):
        merkle.verify_inclusion(merkle.EMPTY_ROOT, 0, 0, [], merkle.EMPTY_ROOT)
    with fails("T2", Tampered):
        merkle.verify_consistency(0, 1, [], merkle.EMPTY_ROOT, LEAVES[0])


def published(file):
    cases = [json.loads(line) for line in file.read_bytes().splitlines()]
    assert len(cases) > 50
    return [(case, [b64decode(node) for node in case["proof"] or ()]) for case in cases]


def test_published_inclusion_vectors(public_data):
    for case, proof in published(public_data / "merkle/inclusion.jsonl"):
        leaf, root = b64decode(case["leafHash"]), b64decode(case["root"])
        arguments = leaf, case["leafIdx"], case["treeSize"], proof, root
        assert accepts(merkle.verify_inclusion, *arguments) != case["wantErr"], case["name"]


def test_published_consistency_vectors(public_data):
    for case, proof in published(public_data / "merkle/consistency.jsonl"):
        roots = b64decode(case["root1"]), b64decode(case["root2"])
        valid = not case["wantErr"] and len(roots[0]) == 32  # we refuse a root that is no hash
        arguments = case["size1"], case["size2"], proof, *roots
        assert accepts(merkle.verify_consistency, *arguments) == valid, case["name"]
