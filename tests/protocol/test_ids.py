import pytest

from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import fold, folder_of, label_hash, shared_slot
from memvouch_protocol.limits import MAX_KEY_BYTES
from support.refusals import fails


@pytest.mark.parametrize(
    ("typed", "key"),
    [(" Facts/Deploy\n", "facts/deploy"), ("a/CAFE\u0301", "a/café"), ("a/Straße", "a/strasse")],
)
def test_spellings_of_one_id_share_a_key(typed, key):
    assert fold(typed) == fold(key) == key


@pytest.mark.parametrize(
    "key", ["a", "a#b", "a/b/c#d e", "a/日本語", "a/...", "a/.b", "a/" + "x" * (MAX_KEY_BYTES - 2)]
)
def test_the_folder_is_the_first_segment(key):
    assert folder_of(key) == "a"


@pytest.mark.parametrize(
    "key",
    [
        *("", "/a", "a/", "a//b", "A/b", "é/b", "a" * 65, "a#", "a#b#c", "a#b/c", "../a"),
        *("a/..", "a/./b", "a/..#b", "a/b\\c", "a/b\n", "a/\0", "a/\x85", "a/\ud800"),
        "a/" + "é" * (MAX_KEY_BYTES // 2),
    ],
    ids=lambda key: ascii(key[:12]),
)
def test_a_malformed_key_is_refused(key):
    with fails("B3", Malformed):
        folder_of(key)


def test_slots_and_labels_differ_between_ledgers_and_purposes():
    one, two = "1" * 64, "2" * 64
    assert len({shared_slot(one, "a/b"), shared_slot(two, "a/b"), shared_slot(one, "a/c")}) == 3
    uses = [(one, "run"), (two, "run"), (one, "seat")]
    assert len({label_hash(ledger, purpose, "x") for ledger, purpose in uses}) == 3
