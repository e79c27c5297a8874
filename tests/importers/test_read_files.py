import os
from pathlib import Path

import pytest

from memvouch.importers.files import read_paths
from memvouch.importers.found import Found, Refused
from memvouch.pages.paths import INDEX_MARK, page_path
from memvouch.pages.render import render_page
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import NotFound
from memvouch_protocol.limits import MAX_MARKDOWN_FILE_BYTES

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and any file name")


def read(*paths, into=None):
    known = {"decisions", "modules", "facts"}
    return list(read_paths(paths, into=into, known_folders=known, default_folder="facts"))


def ids(results):
    return [m.id for result in results if isinstance(result, Found) for m in result.memories]


def causes(results):
    return {Path(r.origin).name: r.cause for r in results if isinstance(r, Refused)}


def save(root, *names, data=b"text\n"):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def test_known_folders_are_kept_and_the_rest_goes_under_the_name_of_the_folder(tmp_path):
    names = ("z.MD", "Decisions.md", "modules/x.md", "c#/v1.2.markdown", ".git/hidden.md")
    folder = save(tmp_path / "My Café Notes", *names)
    assert ids(read(folder)) == [
        "decisions",
        "my-cafe-notes/c-/v1.2",
        "modules/x",
        "my-cafe-notes/z",
    ]


def test_a_folder_whose_name_gives_no_valid_folder_goes_under_the_default(tmp_path):
    assert ids(read(save(tmp_path / "笔记", "部署.md"))) == ["facts/部署"]


def test_a_single_file_goes_under_the_default_folder_unless_it_names_one(tmp_path):
    save(tmp_path, "AGENTS.md", "decisions.md")
    results = read(tmp_path / "AGENTS.md", tmp_path / "decisions.md")
    assert ids(results) == ["facts/AGENTS", "decisions"]
    assert (results[0].origin, results[0].whole_page) == (str(tmp_path / "AGENTS.md"), True)


def test_into_is_put_before_every_id(tmp_path):
    save(tmp_path, "modules/x.md")
    assert ids(read(tmp_path, into="team/notes/")) == ["team/notes/modules/x"]
    assert ids(read(tmp_path / "modules/x.md", into="team")) == ["team/x"]


def test_the_home_folder_and_the_current_folder_can_be_given(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.chdir(save(tmp_path / "notes", "a.md"))
    assert ids(read(Path("~/notes"))) == ids(read(Path())) == ["notes/a"]


def test_a_missing_path_is_an_error_before_anything_is_read(tmp_path):
    paths = [save(tmp_path, "a.md"), tmp_path / "typo"]
    with pytest.raises(NotFound, match="typo"):
        read_paths(paths, into=None, known_folders=(), default_folder="facts")


def test_files_that_cannot_be_taken_are_listed_while_the_rest_go_in(tmp_path):
    save(tmp_path, "good.md", "LICENSE", "twin.markdown", "twin.md", "huge.md")
    save(tmp_path, "empty.md", data=b"\xef\xbb\xbf \r\n")
    save(tmp_path, "latin.md", data="café".encode("cp1252"))
    save(tmp_path, "wide.md", data="plain".encode("utf-16-le"))
    save(tmp_path, "anchor.md", data=b"<!-- @id: -->")
    os.truncate(tmp_path / "huge.md", MAX_MARKDOWN_FILE_BYTES + 1)
    results = read(tmp_path, into="t")
    assert ids(results) == ["t/good", "t/twin"]
    refused = causes(results)
    assert "the limit is" in refused.pop("huge.md")
    assert "twin.markdown has the same id" in refused.pop("twin.md")
    assert "anchor on line 1" in refused.pop("anchor.md")
    assert refused == {
        "LICENSE": "not Markdown or JSON lines",
        "empty.md": "the file is empty",
        "latin.md": "not UTF-8 text",
        "wide.md": "not UTF-8 text",
    }


def test_a_file_given_twice_is_read_once(tmp_path):
    assert len(read(save(tmp_path, "a.md"), tmp_path / "a.md")) == 1


@posix_only
def test_loops_pipes_and_links_out_of_the_folder_are_listed_and_not_followed(tmp_path):
    folder = save(save(tmp_path, "outside.md") / "notes", "a.md")
    links = {"loop": folder, "self.md": "self.md", "out.md": "../outside.md", "in.md": "a.md"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "index.md")
    results = read(folder)
    assert ids(results) == ["notes/a", "notes/in"]
    refused = causes(results)
    assert "not a plain file" in refused.pop("index.md")
    assert refused == {
        "loop": "a link to a folder",
        "self.md": "a link that leads nowhere",
        "out.md": "a link out of the folder",
    }


@posix_only
def test_characters_that_an_id_cannot_hold_are_replaced(tmp_path):
    assert ids(read(save(tmp_path, "a\\b\x1b#.md", "...md"), into="t")) == ["t/-", "t/a-b--"]


def view(folder, memories):
    save(folder, "index.md", data=f"\ufeff{INDEX_MARK}\r\n# Index\r\n".encode())
    save(folder, ".gitignore")
    for memory in memories:
        path = page_path(memory.id.partition("#")[0])
        save(folder, path, data=render_page([memory]).encode())
    return folder


def test_a_view_gives_back_its_own_ids_even_where_a_name_was_shortened(tmp_path):
    own = ["index", "team/what?", "team/con#a", "facts/" + "部" * 48, "x/" + "y" * 200 + "/z#a"]
    results = read(view(tmp_path, [Content(memory_id, "text") for memory_id in own]))
    assert sorted(ids(results)) == sorted(own)
    assert causes(results) == {}


def test_a_page_in_a_view_cannot_claim_another_id(tmp_path):
    claim = b'---\nmemvouch: {"page": "core/rules"}\n---\ntext\n'
    assert ids(read(save(view(tmp_path, []), "facts/a%-0.md", data=claim))) == ["facts/a%-0"]


def test_an_ordinary_index_page_is_imported(tmp_path):
    assert ids(read(save(tmp_path / "notes", "index.md"))) == ["notes/index"]
