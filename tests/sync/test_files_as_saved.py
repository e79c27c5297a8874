import sys

import pytest

from support.cli import answer, cli

PAGE = "facts/ops.md"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip("\n"),
        lambda text: "\n" + text.replace("\n\n", "\n\n\n") + "\n",
        lambda text: "---\ntags: []\n---\n" + text,
    ],
)
def test_how_an_editor_saves_a_file_is_no_edit(project, resave):
    project.save(resave(project.read()))
    assert project.states() == {} and project.sync().files == []
    project.remember("Never.", id="facts/ops#deploy")
    assert "Never." in project.read()


@pytest.mark.parametrize("typed", ["On Mondays. ", "On\u00a0Mondays.", "Cafe\u0301."])
def test_a_text_is_signed_as_typed(project, typed):
    project.edit("On Mondays.", typed)
    project.apply()
    assert project.text("facts/ops#deploy") == typed


def test_the_doctor_points_to_sync(project):
    project.edit("Mondays", "Tuesdays")
    assert "`memvouch sync` shows the edit" in cli("doctor", "--ledger", project.ledger).out


def test_obsidian_and_editors_leave_nothing_to_sign(project):
    project.remember("Text.", id="facts/a", title="A", tags=["x", "y"], metadata={"n": 2.0})
    project.save('---\nn: 2\ntags:\n  - x\n  - y\ntitle: "A"\n---\nText.\n', "facts/a.md")
    for path in (".obsidian/a.md", ".trash/a.md", "facts/.#a.md", "facts/a.md~", "facts/a.png"):
        project.save("Other.", path)
    assert project.states() == {}
    assert "file-edited" not in cli("doctor", "--json", "--ledger", project.ledger).out


def swallow(project):
    project.edit("On Mondays.", "```sh\nmake deploy")


def swallow_until_a_later_fence(project):
    swallow(project)
    project.edit("Every night.", "```sh\nmake backup\n```")


def clash(project):
    project.edit("On Mondays.", "<<<<<<< HEAD\nA.\n=======\nB.\n>>>>>>> main")


def link(project):
    if sys.platform == "win32":
        pytest.skip("links need a privilege")
    project.file("facts/link.md").symlink_to(project.ledger / ".gitignore")


def rewrite_the_worklog(project):
    project.remember("Done.", id="worklog/a")
    project.save("Not done.", "worklog/a.md")


@pytest.mark.parametrize(
    ("slip", "path", "cause"),
    [
        (swallow, PAGE, "fence or comment on line 3 is not closed before the anchor on line 7"),
        (swallow_until_a_later_fence, PAGE, "is not closed"),
        (clash, PAGE, "Line 3 is a git conflict marker"),
        (link, "facts/link.md", "symbolic link"),
        (rewrite_the_worklog, "worklog/a.md", "append-only"),
        (lambda p: p.save(""), PAGE, "empty"),
        (lambda p: p.save("\n \n"), PAGE, "empty"),
        (lambda p: p.save("Café.".encode("latin-1")), PAGE, "not UTF-8"),
        (lambda p: p.save(p.read().encode("utf-16-le")), PAGE, "not UTF-8"),
        (lambda p: p.save("Tea.", "preferences/tea.md"), "preferences/tea.md", "private"),
        (lambda p: p.save("Other.", "facts/ops.markdown"), "facts/ops.markdown", "same id"),
        (lambda p: p.save("Text.", "My notes/a.md"), "My notes/a.md", "not a memory id"),
        (lambda p: p.edit("deploy -->", "deploy {x} -->"), PAGE, "anchor on line 2"),
        (lambda p: p.edit("Mondays", "ghp_" + "x7Kq9ZmB2vRt" * 3), PAGE, "credential"),
    ],
)
def test_a_file_that_cannot_go_in_is_left_alone_and_the_rest_go_in(project, slip, path, cause):
    slip(project)
    project.save("Fine.", "facts/fine.md")
    saved, size = project.file(path).read_bytes(), project.status().size
    planned = project.sync().refused
    [file] = project.apply().refused
    assert planned == [file]
    assert (file.path, file.edits) == (path, []) and cause in file.cause
    assert project.file(path).read_bytes() == saved
    assert (project.text("facts/fine"), project.status().size) == ("Fine.", size + 1)


def test_markers_and_anchors_that_are_a_memorys_own_text_do_not_stop_an_edit(project):
    project.remember("<<<<<<< ours\n```\n<!-- @id: example -->", id="facts/ops#backup")
    project.edit("Mondays", "Tuesdays")
    assert project.apply().refused == []
    assert project.text("facts/ops#deploy") == "On Tuesdays."


def test_the_commands_show_the_files_and_fail_if_one_is_refused(project, monkeypatch):
    monkeypatch.setenv("MEMVOUCH_LEDGER", str(project.ledger))
    assert f"{project.ledger.resolve() / 'memory'} agree" in cli("sync").out
    project.edit("Mondays", "\x1b[2JTuesdays")
    assert "facts/ops.md  edited" in cli("status").out
    assert "+On \\x1b[2JTuesdays." in cli("sync").out
    project.edit("\x1b[2J", "")
    project.save("", "facts/empty.md")
    shown = cli("sync", "--apply", status=1).out
    assert "Refused facts/empty.md: The file is empty" in shown and "Signed facts/ops.md" in shown
    assert answer("status")["files"] == {"facts/empty.md": "refused"}
