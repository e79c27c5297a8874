from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.pages.paths import SHORTENED, page_id_of, page_path
from memvouch.pages.slugs import slug
from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import fold, folder_of

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    ("page", "path"),
    [
        ("decisions", "decisions.md"),
        ("facts/Plan v1.2 🎉 部署", "facts/Plan v1.2 🎉 部署.md"),
        ("facts/a:b?100%", "facts/a%3Ab%3F100%25.md"),
        ("con", "%63on.md"),
        ("facts/COM1.txt/nul", "facts/%43OM1.txt/%6Eul.md"),
        ("facts/console", "facts/console.md"),
        ("facts/.git/end. /x.", "facts/%2Egit/end.%20/x%2E.md"),
        ("facts/../x", "facts/%2E%2E/x.md"),
        ("facts/a.MD/b.md", "facts/a%2EMD/b.md.md"),
        ("facts/GIT~1/a\u200db", "facts/GIT%7E1/a%E2%80%8Db.md"),
        ("index", "%69ndex.md"),
        ("index/index", "index/index.md"),
    ],
)
def test_a_page_has_a_file_name_that_is_safe_everywhere(page, path):
    assert page_path(page) == PurePosixPath(path)
    assert page_id_of(PurePosixPath(path)) == page


def test_the_folder_is_in_lower_case():
    assert str(page_path("Facts/Plan")) == "facts/Plan.md"
    assert page_path("INDEX") == page_path("index")


def test_an_id_cannot_give_an_absolute_path():
    with pytest.raises(Malformed, match="not a page id"):
        page_path("/etc/x")


def test_long_names_are_shortened_and_stay_apart():
    one, two = (page_path("facts/" + "部" * 200 + end) for end in "ab")
    assert one != two
    assert one.name.startswith("部部") and len(one.stem.encode()) <= 120


PIECES = ["a", "A", "i", "ı", ".", " ", "%", "%2E", "%-", ".md", "con", ":", "ß", "ss", "x" * 119]
segments = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join)
pages = st.lists(segments, min_size=1, max_size=2).map(lambda names: "/".join(["f", *names]))


@seeded
@given(st.lists(pages, max_size=30))
def test_two_keys_never_share_a_file_and_no_file_is_a_folder(ids):
    owners = {}
    for page in ids:
        path = page_path(page)
        assert owners.setdefault(fold(str(path).upper()), fold(page + "#")) == fold(page + "#")
        assert not any(part.lower().endswith((".md", ".", " ")) for part in path.parent.parts)
        assert SHORTENED in str(path) or page_id_of(path) == page


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't deploy on Fridays!", "dont-deploy-on-fridays"),
        ("Cafe\u0301 — नमस्ते, 部署", "café-नमस्ते-部署"),
        ("Deploys happen on Tuesday afternoons", "deploys-happen-on"),
        ("Deploys happen on Monday afternoons", "deploys-happen-on-monday"),
        ("我" * 40, "我" * 24),
        ("?! 🎉", "note"),
    ],
)
def test_a_slug_is_readable_and_cut_at_a_word(text, expected):
    assert slug(text, 24) == expected


@seeded
@given(st.text(), st.integers(1, 48))
def test_any_slug_fits_in_an_id(text, limit):
    assert 0 < len(slug(text, limit)) <= limit
    assert folder_of(fold(f"facts/{slug(text, limit)}#{slug(text, limit)}")) == "facts"
