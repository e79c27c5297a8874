import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.integrations.names import from_segment, to_segment
from memvouch.memory.naming import name

AWKWARD = "aAfFJ.~%2/#\\ \t\0\u00a0ßẞİıſ\u212aéÉ\u0301\u0307\u030c\u0345ᄀ\u1161部\ud800\udc00"


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.text(st.sampled_from(list(AWKWARD)), max_size=5) | st.text(max_size=20))
def test_any_name_comes_back_from_its_id_and_even_from_its_folded_key(text):
    named = name("ledger", f"folder/{to_segment(text)}")
    for spelling in (named.id, named.key):
        assert from_segment(spelling.removeprefix("folder/")) == text


@pytest.mark.parametrize(
    ("text", "segment"),
    [("notes.md", "notes.md"), ("部署", "部署"), ("Ann", "Ann~1"), ("a/b", "a%2fb"), ("", "~0")],
)
def test_ordinary_names_stay_readable(text, segment):
    assert to_segment(text) == segment


@pytest.mark.parametrize("segment", ["100%", "%61", "%ff", "a~", "a~0", "a~2", "a~x", "a~-1"])
def test_a_second_spelling_of_a_name_is_no_name(segment):
    assert from_segment(segment) is None
