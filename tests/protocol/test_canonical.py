import json

import msgspec
import pytest
import rfc8785
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import inspect

from memvouch_protocol import canonical
from memvouch_protocol.errors import Malformed, UpgradeNeeded
from memvouch_protocol.events import Entry, decode_entry, decode_event, encode_entry
from memvouch_protocol.limits import MAX_ENTRY_BYTES, MAX_INTEGER
from support.forge import FIRST, story
from support.refusals import fails

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def values_of(kind):
    """Every value of a declared type. A type outside the signed subset fails the test."""
    match kind:
        case inspect.StructType():
            assert all(field.encode_name.isascii() for field in kind.fields)
            return st.builds(kind.cls, **{f.name: values_of(f.type) for f in kind.fields})
        case inspect.UnionType():
            return st.one_of(*map(values_of, kind.types))
        case inspect.VarTupleType():
            items = values_of(kind.item_type)
            return st.lists(items, min_size=kind.min_length or 0, max_size=2).map(tuple)
        case inspect.DictType():
            keys = values_of(kind.key_type)
            return st.dictionaries(keys, values_of(kind.value_type), max_size=3)
        case inspect.IntType():
            least = kind.gt + 1 if kind.ge is None else kind.ge
            assert -MAX_INTEGER <= least <= kind.le <= MAX_INTEGER
            return st.integers(least, kind.le)
        case inspect.BytesType():
            return st.binary(min_size=kind.min_length, max_size=kind.max_length)
        case inspect.StrType():
            return st.from_regex(kind.pattern)
        case inspect.LiteralType():
            return st.sampled_from(kind.values)
        case inspect.BoolType():
            return st.booleans()
        case inspect.NoneType():
            return st.none()
    raise AssertionError(f"{kind} cannot be signed")


@seeded
@given(values_of(inspect.type_info(Entry)))
def test_any_entry_encodes_as_rfc8785_does_and_decodes_to_itself(entry):
    data = encode_entry(entry)
    assert data == rfc8785.dumps(msgspec.to_builtins(entry))
    assert decode_entry(data) == entry
    assert decode_event(canonical.encode(entry.event)) == entry.event


@seeded
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-MAX_INTEGER, MAX_INTEGER) | st.text(),
        lambda v: st.lists(v) | st.dictionaries(st.text(st.characters(codec="ascii")), v),
        max_leaves=8,
    )
)
def test_any_json_without_floats_and_with_ascii_keys_encodes_as_rfc8785_does(value):
    assert canonical.encode(value) == rfc8785.dumps(value)


def test_every_character_is_escaped_as_rfc8785_does():
    text = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF)
    assert canonical.encode(text) == rfc8785.dumps(text)


def test_published_vectors(public_data):
    inputs = sorted((public_data / "jcs/input").iterdir())
    assert inputs
    for file in inputs:
        expected = (public_data / "jcs/output" / file.name).read_bytes()
        assert canonical.canonicalize(json.loads(file.read_bytes())) == expected, file.name


@pytest.mark.parametrize("value", [float("nan"), 2**53, {1: 2}, "\ud800", {"\ud800": 1}])
def test_a_value_that_json_cannot_hold_has_no_canonical_form(value):
    with pytest.raises(Malformed):
        canonical.canonicalize(value)


@pytest.mark.parametrize("decode", [decode_entry, decode_event])
@pytest.mark.parametrize(
    "data",
    [b"", b"null", b"\xff", b'{"x":' + b"[" * 60_000, b" " * (MAX_ENTRY_BYTES + 1)],
    ids=["empty", "null", "not text", "deep", "oversized"],
)
def test_what_is_not_an_entry_is_malformed(decode, data):
    with fails("E1", Malformed):
        decode(data)


def test_an_event_has_one_spelling_and_a_newer_one_asks_for_an_upgrade():
    data = canonical.encode(story().decoded[FIRST].event)
    with fails("E1", Malformed):
        decode_event(data + b" ")
    with fails("E2", UpgradeNeeded):
        decode_event(data.replace(b'"v":1', b'"v":2'))
