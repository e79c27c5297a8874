import math

from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.pages.parse import parse_page
from memvouch.pages.positions import keep_positions
from memvouch.pages.render import render_page
from memvouch_protocol.blobs import Content


def place(names, **known):
    sections = [Content(f"p#{name}", "x") for name in names]
    return keep_positions(sections, {f"p#{name}": at for name, at in known.items()})


def positions(names, **known):
    return [section.layout.position for section in place(names, **known)]


def test_new_sections_go_between_the_stored_ones():
    assert positions("xAybz", a=1.0, b=2.0) == [0.0, 1.0, 1.5, 2.0, 3.0]


def test_moving_one_section_changes_only_its_position():
    assert positions("dabc", a=1.0, b=2.0, c=3.0, d=4.0) == [0.0, 1.0, 2.0, 3.0]


def test_sections_that_share_a_position_keep_it_while_their_ids_are_in_order():
    assert positions("ab", a=0.0, b=0.0) == [0.0, 0.0]


def test_the_page_is_numbered_afresh_when_there_is_no_room_between_two_sections():
    assert positions("cab", c=1.0, b=math.nextafter(1.0, 2.0)) == [1.0, 2.0, 3.0]


def test_the_own_memory_of_a_page_passes_through():
    own = Content("p", "intro")
    assert keep_positions([own], {"p": 3.0}) == [own]


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.permutations("abcdef"),
    st.dictionaries(
        st.sampled_from("abcdef"),
        st.sampled_from([0.0, 1.0]) | st.floats(allow_nan=False, allow_infinity=False),
    ),
)
def test_the_page_always_shows_the_order_that_was_given(names, known):
    placed = place(names, **known)
    assert all(math.isfinite(section.layout.position) for section in placed)
    assert [m.id[2:] for m in parse_page(render_page(placed), "p")] == names
