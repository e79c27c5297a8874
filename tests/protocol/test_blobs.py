import json

import pytest

from memvouch_protocol.blobs import Content, check_stored, commitment, open_blob
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.events import Sealed
from memvouch_protocol.limits import MAX_BLOB_BYTES, MAX_NESTING
from support.forge import Forge
from support.refusals import fails

FORGE = Forge()


def blob(key="facts/a", **memory):
    value = {"salt": "A" * 43 + "=", "key": key, "memory": {"id": key, "text": "t", **memory}}
    return json.dumps(value, indent=1).encode()


def opened(data, **fields):
    return open_blob(FORGE.ledger, FORGE.fork().change("facts/a", blob=data, **fields), data)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def test_a_blob_may_be_spelled_in_any_way():
    assert opened(blob(tags=["x"], weight=2)).memory == Content(
        "facts/a", "t", "", ("x",), weight=2
    )


def test_of_a_repeated_field_the_last_counts():
    assert opened(blob().replace(b'"text"', b'"text": "first", "text"')).memory.text == "t"


def test_the_commitment_is_to_the_exact_bytes():
    with fails("B1", Tampered):
        open_blob(FORGE.ledger, FORGE.change("facts/a", blob=blob()), blob() + b"\n")


def test_metadata_nests_as_deep_as_the_limit():
    assert opened(blob(metadata=nested(MAX_NESTING))).memory.metadata == nested(MAX_NESTING)


@pytest.mark.parametrize(
    "make",
    [
        lambda: blob(confidence=1.5),
        lambda: blob(weight=-1),
        lambda: blob(colour="red"),
        lambda: blob(text="\ud800"),
        lambda: blob().replace(b'"t"', b'"\xff"'),
        lambda: blob(metadata=nested(MAX_NESTING + 1)),
        lambda: blob(metadata={"a": "@"}).replace(b'"@"', b"[" * 100_000),
        lambda: blob() + b" " * MAX_BLOB_BYTES,
    ],
    ids=["confidence", "weight", "unknown", "surrogate", "not UTF-8", "nested", "deep", "large"],
)
def test_an_invalid_blob_is_refused_although_it_was_signed(make):
    with fails("B2", Malformed):
        opened(make())


def test_a_blob_belongs_to_its_slot_and_its_folder():
    with fails("B4", Tampered):
        opened(blob("facts/b"))
    with fails("B4", Tampered):
        opened(blob(), folder="notes")


def test_a_private_blob_shows_its_folder_to_anyone_and_its_slot_only_with_the_naming_key():
    def open_private(key, naming_key=None):
        change = FORGE.fork().change("facts/a", owner="alice", blob=blob(key))
        return open_blob(FORGE.ledger, change, blob(key), naming_key)

    assert open_private("facts/a", FORGE.naming_key("alice")).key == "facts/a"
    assert open_private("facts/b").key == "facts/b"
    for wrong in [("notes/a",), ("facts/b", FORGE.naming_key("alice"))]:
        with fails("B4", Tampered):
            open_private(*wrong)


@pytest.mark.parametrize("size", [0, MAX_BLOB_BYTES + 1])
def test_encrypted_data_that_is_empty_or_too_large_is_refused_although_it_was_signed(size):
    data, forge = bytes(size), FORGE.fork()
    sealed = forge.change("facts/a", owner="alice", sealed=Sealed(0, commitment(data)))
    for bringer in (sealed, forge.grant("alice", wraps=commitment(data))):
        with fails("B2", Malformed):
            check_stored(FORGE.ledger, bringer, data)
