import pytest

from memvouch.pages import parse
from memvouch.pages.parse import parse_page
from memvouch_protocol.errors import Malformed

CLEAN = "# Notes\n\nIntro.\n\n## Build\n\n```sh\n## not a heading\n```\n\n## Build\n\nAgain.\n"
DEEP = 'x {"metadata": {"k": ' + "[" * 40 + "]" * 40 + "}}"


def outline(text, **options):
    return [(m.id, m.title, m.text) for m in parse_page(text, "p", **options)]


def test_several_headings_become_sections_below_the_text_before_them():
    assert outline(CLEAN) == [
        ("p", "Notes", "# Notes\n\nIntro."),
        ("p#build", "Build", "```sh\n## not a heading\n```"),
        ("p#build-2", "Build", "Again."),
    ]


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.rstrip()],
    ids=["bom", "crlf", "cr", "no final newline"],
)
def test_the_way_a_file_is_saved_makes_no_difference(saved):
    assert parse_page(saved, "p") == parse_page(CLEAN, "p")


def test_a_file_with_one_subheading_is_one_memory():
    assert outline("\nIntro\n## Only\ntext\n\n") == [("p", "", "Intro\n## Only\ntext")]


def test_a_blank_page_has_no_memories():
    assert outline("") == outline(" \n\n") == []


@pytest.mark.parametrize(
    "block",
    [
        "~~~\n## a\n```\n## b\n~~~",
        "````\n```\n## a\n## b\n```\n````",
        "<!--\n## a\n## b\n-->",
        "```\n<!-- @id: example -->\n```",
        "##a\n##b\n    ## c\n    ## d",
    ],
)
def test_headings_and_anchors_in_fences_and_comments_are_text(block):
    assert outline(block) == [("p", "", block)]


@pytest.mark.parametrize("text", ["- ```sh\n  make\n  ```", "```inline``` code"])
def test_a_fence_in_a_list_or_inline_code_hides_no_later_heading(text):
    assert outline(f"## a\n{text}\n## b\nx") == [("p#a", "a", text), ("p#b", "b", "x")]


@pytest.mark.parametrize(
    "start",
    [
        "# Title\n<!-- @id: top -->",
        "<!-- @id: top -->\n### Title",
        "## Title ##\n\n<!--@id:top-->  ",
    ],
)
def test_an_anchor_names_the_heading_next_to_it(start):
    assert outline(f"{start}\n\ntext\n") == [("p#top", "Title", "text")]


def test_an_anchor_with_no_heading_starts_a_section_with_no_title():
    assert outline("a\n<!-- @id: x -->\nb") == [("p", "", "a"), ("p#x", "", "b")]


def test_a_heading_added_by_hand_gets_a_name_that_no_anchor_has():
    text = "## Plan\nnew\n## Old\n<!-- @id: PLAN -->\nold\n"
    assert outline(text) == [("p#plan-2", "Plan", "new"), ("p#PLAN", "Old", "old")]
    assert outline(text, split=False) == [("p", "", "## Plan\nnew"), ("p#PLAN", "Old", "old")]


def test_a_copied_anchor_does_not_replace_the_first():
    text = "## A\n<!-- @id: x -->\none\n## B\n<!-- @id: X -->\ntwo\n"
    assert outline(text) == [("p#x", "A", "one"), ("p#X-2", "B", "two")]


def test_names_come_from_headings_in_any_script():
    ids = [m.id for m in parse_page("## 部署 计划\n## Café/Bar\n## 🎉\n", "p")]
    assert ids == ["p#部署-计划", "p#café-bar", "p#note"]


@pytest.mark.parametrize(
    "inside", ["", 'x {"tags": ', 'x {"owner": "alice"}', 'x {"confidence": 2}', "x" * 2000, DEEP]
)
def test_a_broken_anchor_is_refused_with_its_line(inside):
    with pytest.raises(Malformed, match="anchor on line 5"):
        parse_page(f"---\na: b\n---\n## A\n<!-- @id: {inside} -->\n", "p")


def test_a_page_with_too_many_sections_is_refused(monkeypatch):
    monkeypatch.setattr(parse, "MAX_PAGE_SECTIONS", 3)
    assert len(outline("## a\n" * 3)) == 3
    with pytest.raises(Malformed, match="more than 3 sections"):
        outline("## a\n" * 4)
