import pytest
import yaml

from memvouch.pages.parse import parse_page
from memvouch.pages.render import render_page
from memvouch_protocol.blobs import Content


def read(frontmatter):
    [memory] = parse_page(f"---\n{frontmatter}\n---\n\n# Heading\nBody\n", "p")
    return memory


def test_frontmatter_becomes_fields_and_the_rest_metadata():
    memory = read(
        "Title: 'It''s here'\ntags:\n  - a\n  - 2026\nsources: [url:x]\nconfidence: 0.80\n"
        "weight: 2\nid: core/x\nowner: alice\nmore:\n  deep: [1, true, no]\nnote: |\n  one\n  two"
    )
    assert (memory.id, memory.title, memory.text) == ("p", "It's here", "# Heading\nBody")
    assert (memory.tags, memory.sources) == (("a", "2026"), ("url:x",))
    assert (memory.confidence, memory.weight) == (0.8, 2.0)
    assert memory.metadata == {
        "id": "core/x",
        "owner": "alice",
        "more": {"deep": [1, True, "no"]},
        "note": "one\ntwo\n",
    }


@pytest.mark.parametrize("title", ["a: b", "[WIP] plan", '"a" and "b"', "Fix #12", "1.10", "*x"])
def test_a_title_that_is_not_good_yaml_is_kept_as_typed(title):
    memory = read(f"title: {title}\ntags: one, two")
    assert (memory.title, memory.tags) == (title, ("one", "two"))


@pytest.mark.parametrize("typed", ["2026-01-05", "no", "1.10", "007", "12:30", "1e999", ".nan"])
def test_values_that_yaml_would_change_stay_as_typed(typed):
    memory = read(f"one: {typed}\nmany: [{typed}]\ntags: [{typed}]")
    assert memory.metadata == {"one": typed, "many": [typed]}
    assert memory.tags == (typed,)


def test_a_hash_starts_a_comment_only_before_a_space():
    memory = read("# fields\nstatus: done # at last\ntags:\n- #one\n- two # why")
    assert (memory.metadata, memory.tags) == ({"status": "done"}, ("#one", "two"))


def test_a_value_that_does_not_fit_its_field_is_kept_as_metadata():
    memory = read("confidence: high\nweight: -1\ntitle: [a, b]")
    assert memory.metadata == {"confidence": "high", "weight": -1, "title": ["a", "b"]}
    assert (memory.title, memory.confidence, memory.weight) == ("Heading", 1.0, 1.0)


BOMB = "a0: &a0\n  - x\n" + "\n".join(f"a{n + 1}: &a{n + 1}\n  - [*a{n}, *a{n}]" for n in range(60))


@pytest.mark.parametrize(
    "block",
    [
        "Just prose.",
        "# A heading",
        "Note: prose\nthat goes on",
        "a: 1\na: 2",
        "a:\n  b: 1\n  b: 2",
        "a:\n  !!python/object/apply:os.getcwd []",
        BOMB,
        "a:\n " + "[" * 100_000,
        "a: " + "[" * 40 + "]" * 40,
    ],
    ids=lambda block: block[:12],
)
def test_a_block_that_cannot_be_read_without_loss_stays_in_the_text(block):
    memory = read(block)
    assert memory.text == f"---\n{block}\n---\n\n# Heading\nBody"
    assert memory.metadata == {}


def test_frontmatter_that_never_ends_is_text():
    assert parse_page("---\ntitle: a\nBody", "p")[0].text == "---\ntitle: a\nBody"


def test_other_programs_read_the_frontmatter_that_is_written():
    metadata = {"plain": "two words", "word": "no", "odd": "a: b\n---\x85\u2028 🎉", "ns": [1, 0.5]}
    page = render_page([Content("p", "x", "A: b", ("on",), weight=2.0, metadata=metadata)])
    assert "\nplain: two words\n" in page
    expected = {"title": "A: b", "tags": ["on"], "weight": 2.0, **metadata}
    assert yaml.safe_load(page.split("\n---\n")[0]) == expected
