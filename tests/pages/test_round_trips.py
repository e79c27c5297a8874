import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.pages.lines import CLOSED_MARK
from memvouch.pages.parse import parse_page
from memvouch.pages.render import render_page
from memvouch.pages.slugs import valid_name
from memvouch_protocol.blobs import Content, Layout
from memvouch_protocol.digest import plain_text
from memvouch_protocol.ids import fold

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

ORDINARY = ["", "", " ", "\t", "text", " more  ", "# Top", "## A", "## A", "## b ##", "##", "### c"]
BLOCKS = ["```", "````py", "~~~", "- ```", "  ```", "<!--", "-->", "\\<!-- @id: x -->", "\x0c"]
HOSTILE = [
    *("<!-- @id: x -->", " <!--@ID:-->", "<!-- @id: x", CLOSED_MARK, "\\" + CLOSED_MARK, "\r"),
    *("---", "...", "title: x", "\ufeff", "no", "1.0", "2026-01-05", "a, b", "a #", '"', "{", "\\"),
    *("title", "Tags", "memvouch", "metadata", "\x85", "\u2028", "\0", "🎉", "k" * 1100),
]
piece = st.sampled_from(ORDINARY + BLOCKS + HOSTILE) | st.text(max_size=4)
texts = st.lists(piece, max_size=6).map("\n".join)
labels = piece | texts
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | labels,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(labels, inner, max_size=2),
    max_leaves=3,
)
layouts = st.builds(Layout, st.floats(-2, 2), st.none() | texts, st.none() | texts)
names = piece.map(lambda name: "#" + (valid_name(name[:50]).rstrip() or "n"))
ids = (st.just("") | names).map("p".__add__)
memories = st.builds(Content, ids, texts, st.just("") | labels) | st.builds(
    Content,
    id=ids,
    text=texts,
    title=labels,
    tags=st.lists(labels, max_size=2).map(tuple),
    sources=st.lists(labels, max_size=2).map(tuple),
    confidence=st.floats(0, 1),
    weight=st.floats(0, 1e30),
    metadata=st.dictionaries(labels, values, max_size=3),
    layout=st.none() | layouts,
)


def meaning(page):
    """Metadata is compared as JSON, in which 1, 1.0 and true differ."""
    return {
        m.id: (
            *(m.title, plain_text(m.text), m.tags, m.sources, m.confidence, m.weight),
            json.dumps(m.metadata, sort_keys=True),
        )
        for m in page
    }


def without_additions(page):
    page = re.sub(r"\A---\n(.*?\n)??---\n", "", page, flags=re.S)
    return re.sub(r"^<!-- @id: .*-->\n", "", page, flags=re.M)


@seeded
@given(st.lists(memories, min_size=1, max_size=4, unique_by=lambda m: fold(m.id)), st.booleans())
def test_a_teammate_who_imports_a_page_gets_the_same_memories(page, split):
    shown = render_page(page)
    parsed = parse_page(shown, "p", split=split)
    assert meaning(parsed) == meaning(page)
    assert len(parsed) == len(page)
    assert shown.endswith("\n") and "\r" not in shown


@seeded
@given(st.lists(st.sampled_from(ORDINARY * 2 + BLOCKS), max_size=14), st.booleans())
def test_the_view_of_a_file_is_the_file_apart_from_anchors_and_frontmatter(lines, split):
    original = "".join(f"{line}\n" for line in lines)
    parsed = parse_page(original, "p", split=split)
    shown = render_page(parsed)
    assert without_additions(shown) == (original if original.strip(" \t\n") else "")
    assert parse_page(shown, "p") == parsed


def test_real_memory_files_come_back_whole(public_data):
    files = sorted((public_data / "memories").rglob("*.md"))
    assert files
    for file in files:
        original = file.read_text("utf-8-sig").removesuffix("\n") + "\n"
        parsed = parse_page(original, "p")
        shown = render_page(parsed)
        assert without_additions(shown) == without_additions(original), file
        assert parse_page(shown, "p") == parsed, file
