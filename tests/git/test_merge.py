"""Merging three versions of a page."""

from codecs import BOM_UTF8
from itertools import product

import pytest

from memvouch.git.merge import Merged, merge_pages
from memvouch.pages.parse import parse_page
from memvouch.pages.render import render_page
from memvouch_protocol.blobs import Content, Layout


def page(top="", **sections):
    """As the view writes it."""
    memories = [Content("facts/p", top)] * bool(top) + [
        Content(f"facts/p#{name}", text, layout=Layout(float(at)))
        for at, (name, text) in enumerate(sections.items())
    ]
    return render_page(memories).encode()


def clean(base, ours, theirs):
    merged = merge_pages(base, ours, theirs)
    assert merged.clashes == []
    return merged.page


def test_edits_additions_and_deletions_in_different_sections_never_conflict():
    base = {"top": "Top.", "a": "A.", "b": "```\nleft open", "c": "C."}
    ours = [("top", "New top."), ("top", None), ("a", "A!"), ("a", None), ("c", None), ("x", "X.")]
    theirs = [("b", "B!"), ("b", None), ("c", "C!"), ("c", None), ("y", "~~~\nY.")]

    def after(*changes):
        return page(**{name: text for name, text in (base | dict(changes)).items() if text})

    for one, other in product(ours, theirs):
        if one[0] != other[0]:
            assert clean(after(), after(one), after(other)) == after(one, other)
            assert clean(after(), after(other), after(one)) == after(other, one)


def test_a_page_that_both_sides_created_gets_the_sections_of_both():
    assert clean(b"", page(a="A.", x="X."), page(a="A.", y="Y.")) == page(a="A.", x="X.", y="Y.")


def test_a_deletion_wins_when_the_other_side_only_added_below_an_open_fence():
    base = page(a="A.", b="```\nopen")
    assert clean(base, page(a="A."), page(a="A.", b="```\nopen", c="C.")) == page(a="A.", c="C.")


def test_a_section_added_in_the_middle_or_moved_keeps_its_place():
    base = page(a="A.", b="B.", c="C.")
    moved, added = page(c="C.", a="A.", b="B."), page(a="A.", x="X.", b="B!", c="C.")
    wanted = page(c="C.", a="A.", x="X.", b="B!")
    assert clean(base, moved, added) == clean(base, added, moved) == wanted


def test_a_clash_is_marked_inside_its_section_and_the_rest_is_merged():
    merged = merge_pages(
        page(a="A.", b="B.", c="C."), page(a="A!", b="Ours.", c="C."), page(a="A.", b="Theirs.")
    )
    marked = "<<<<<<< ours\nOurs.\n=======\nTheirs.\n>>>>>>> theirs"
    assert merged == Merged(page(a="A!", b=marked), ["#b"])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (page(a="A."), page(a="A.", b="Kept.")),
        (page(a="A.", b="Kept."), page(a="A.")),
        (page(a="A.", b="B.", x="Kept."), page(a="A.", b="B.", x="Other.")),
    ],
)
def test_an_edit_against_a_deletion_or_two_texts_for_one_new_id_clash(ours, theirs):
    merged = merge_pages(page(a="A.", b="B."), ours, theirs, marker_size=9)
    assert len(merged.clashes) == 1
    assert b"Kept." in merged.page.partition(b"<<<<<<<<< ours\n")[2]


def test_edits_to_distant_lines_of_one_section_merge_as_they_do_in_git():
    merged = clean(page(a="1\n2\n3\n4"), page(a="one\n2\n3\n4"), page(a="1\n2\n3\nfour"))
    assert merged == page(a="one\n2\n3\nfour")


def test_untouched_sections_stay_byte_for_byte():
    odd = b"---\ntags:  [a]\n---\n\n##   Odd  ##\n<!--@id:odd-->\ncaf\xe9 \t\r\nx  \n \n\n\n"
    merged = clean(odd + b"## A\na\n## B\nb", odd + b"## A\n1\n## B\nb", odd + b"## A\na\n## B\n2")
    assert merged == odd + b"## A\n1\n## B\n2"


def test_headings_without_anchors_are_sections_even_if_there_is_only_one():
    merged = clean(b"## A\nOld.", b"## A\nOld.\n\n## B\nB.", b"## A\nNew.")
    assert merged == b"## A\nNew.\n\n## B\nB."


@pytest.mark.parametrize("windows", list(product([False, True], repeat=3)))
def test_line_ends_and_a_bom_are_no_edit_and_ours_are_kept(windows):
    def saved(text, on_windows):
        return BOM_UTF8 + text.replace(b"\n", b"\r\n") if on_windows else text

    pages = page(a="A.", b="B.", c="C."), page(a="A!", b="B.", c="C."), page(a="A.", b="B!", y="Y.")
    assert clean(*map(saved, pages, windows)) == saved(page(a="A!", b="B!", y="Y."), windows[1])


def test_a_page_with_a_broken_anchor_is_merged_by_lines():
    start = b"<!-- @id: a {broken -->\n"
    merged = clean(start + b"1\n2\n3\n", start + b"one\n2\n3\n", start + b"1\n2\nthree\n")
    assert merged == start + b"one\n2\nthree\n"
    assert merge_pages(start, start + b"1\n", start + b"2\n").clashes == [""]


def test_a_typed_section_is_not_silently_swallowed_by_one_that_holds_headings():
    base = page(a="A.")
    ours, theirs = page(a="A.", x="## Inner\nX."), base + b"\n## Typed\nT.\n"
    assert len(parse_page(ours.decode(), "facts/p")) == 2
    assert merge_pages(base, ours, theirs).clashes == [""]
