from memvouch_protocol.blobs import Blob, Content
from memvouch_protocol.digest import digest_of
from memvouch_protocol.merkle import EMPTY_ROOT, leaf_hash, node_hash


def blob(key, text, salt=bytes(32), **fields):
    return Blob(salt, key, Content(key, text, **fields))


def test_no_memories_give_the_empty_root():
    assert digest_of([]) == EMPTY_ROOT


def test_order_salt_labels_and_line_ends_do_not_count():
    plain = [blob("a/1", "x\ny"), blob("a/2", "z")]
    dressed = [blob("a/2", " z\n", b"s" * 32, weight=3, tags=("t",)), blob("a/1", "x\r\ny")]
    assert digest_of(plain) == digest_of(dressed)


def test_key_title_and_text_each_count():
    blobs = [blob("a/1", "x"), blob("a/2", "x"), blob("a/1", "y"), blob("a/1", "", title="x")]
    assert len({digest_of([one]) for one in blobs}) == len(blobs)


def test_keys_sort_by_their_utf8_bytes():
    keys = ["a/\uffff", "a/\U00010000"]  # UTF-16 would sort these the other way
    leaves = (leaf_hash(f'["{key}","","x"]'.encode()) for key in keys)
    assert digest_of(blob(key, "x") for key in reversed(keys)) == node_hash(*leaves)
