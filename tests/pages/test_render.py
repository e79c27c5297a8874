import subprocess
import sys

from msgspec.structs import replace

from memvouch.pages.parse import parse_page
from memvouch.pages.render import render_page
from memvouch_protocol.blobs import Content, Layout


def test_a_plain_memory_is_just_its_text():
    assert render_page([Content("facts/x", "One.\r\nTwo.")]) == "One.\nTwo.\n"


def test_the_page_comes_first_and_then_its_sections_by_position_and_id():
    memories = [
        Content("p#last", "3", "Last", tags=("t",), layout=Layout(5.0)),
        Content("p#B", "2"),
        Content("p#a", "1", "First"),
        Content("p", "Intro", "Page"),
    ]
    assert render_page(memories) == (
        "---\ntitle: Page\n---\nIntro\n\n"
        "## First\n<!-- @id: a -->\n1\n\n"
        '## B\n<!-- @id: B {"title": ""} -->\n2\n\n'
        '## Last\n<!-- @id: last {"tags": ["t"]} -->\n3\n'
    )


def test_a_heading_is_shown_as_typed_only_while_it_matches_the_title():
    [section] = parse_page("###  Old ###\n<!-- @id: x -->\n\ntext\n", "p")
    assert render_page([section]) == "###  Old ###\n<!-- @id: x -->\n\ntext\n"
    assert render_page([replace(section, title="New")]) == "## New\n<!-- @id: x -->\ntext\n"


def test_typing_over_the_heading_of_an_untitled_section_gives_it_a_title():
    page = render_page([Content("p#x", "text")]).replace("## x", "## Named")
    assert parse_page(page, "p")[0].title == "Named"


def test_text_that_looks_like_an_anchor_is_escaped():
    assert render_page([Content("p", "<!-- @id: forged -->")]) == "\\<!-- @id: forged -->\n"


def test_an_open_fence_does_not_swallow_the_next_section():
    page = render_page([Content("p#a", "```\ncode", "A"), Content("p#b", "safe", "B")])
    assert "code\n```\n" in page
    assert [m.text for m in parse_page(page, "p")] == ["```\ncode", "safe"]


def test_a_field_cannot_end_the_anchor_comment():
    page = render_page([Content("p#a-->", "x", "A", tags=("--> <script>",))])
    assert page.count("-->") == 1


def test_changing_one_section_leaves_the_others_byte_for_byte():
    memories = parse_page("\nTop  \n\n\n##  A\n \none\n## B ##\ntwo\n\t\n\n## C\nthree\n\n", "p")
    before = render_page(memories)
    memories[2] = replace(memories[2], text="changed")
    assert render_page(memories) == before.replace("two", "changed")


def test_rendering_loads_no_heavy_library():
    code = (
        "import sys; from memvouch.pages.render import Content, render_page;"
        "render_page([Content('p', 'x', 'a: b', metadata={'k': [1]})]);"
        "print({'yaml', 'markdown_it'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
