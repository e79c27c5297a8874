"""The merge driver, called by git."""

from pathlib import Path

import pytest

from support.cli import answer, cli, refusal

PAGE = Path(".memvouch/memory/facts/deploys.md")


@pytest.fixture
def branched(project, git, commit):
    """Call it with a change to the page for each of two branches. It ends on `main`."""
    cli("init", "--no-passphrase")
    cli("remember", "Fridays are frozen.", "--id", "facts/deploys#freeze")
    cli("merge-driver", "--install")
    Path("click.py").write_text("raise SystemExit('a file of the project was imported')")
    commit()

    def change(ours, theirs):
        git("branch", "other")
        for branch, edit in (("other", theirs), ("main", ours)):
            git("switch", branch)
            PAGE.write_text(edit(PAGE.read_text()))
            commit()

    return change


def test_sections_that_two_branches_added_at_the_end_merge_and_sync(branched, git):
    branched(
        lambda page: page + "\n## Canary\nOne in ten.\n", lambda page: page + "\n## Undo\nU.\n"
    )
    git("merge", "other", "--no-edit")
    cli("sync", "--apply")
    assert "One in ten." in cli("get", "facts/deploys#canary").out
    assert "U." in cli("get", "facts/deploys#undo").out


def test_a_true_clash_stops_the_merge_and_names_the_section(branched, git):
    branched(lambda page: page.replace("Fri", "Mon"), lambda page: page.replace("Fri", "Sun"))
    assert "Both sides changed #freeze" in git("merge", "other", status=1)
    assert PAGE.read_text().endswith(
        "-->\n<<<<<<< ours\nMondays are frozen.\n=======\nSundays are frozen.\n>>>>>>> theirs\n"
    )


def test_installing_again_changes_nothing_and_the_users_attributes_stay(project, git):
    cli("init", "--no-passphrase")
    (attributes := Path(".memvouch/.gitattributes")).write_text("*.md eol=lf")
    first = answer("merge-driver", "--install")
    before = attributes.read_bytes(), Path(".git/config").read_bytes()
    assert answer("merge-driver", "--install") == first
    assert (attributes.read_bytes(), Path(".git/config").read_bytes()) == before
    shown = git("check-attr", "merge", "eol", "--", ".memvouch/memory/core.md")
    assert "merge: memvouch" in shown
    assert "eol: lf" in shown
    assert ".gitattributes" in git("status", "--short", "--untracked-files")


def test_installing_needs_a_repository_and_git(ledger, git, monkeypatch):
    assert "not in a git repository" in refusal("merge-driver", "--install")["message"]
    git("init")
    Path(".git/config.lock").touch()
    assert "did not take" in refusal("merge-driver", "--install")["message"]
    monkeypatch.setenv("PATH", str(ledger))
    assert "Cannot run git" in refusal("merge-driver", "--install")["message"]
    assert not (ledger / ".gitattributes").exists()


def test_what_cannot_be_merged_leaves_our_file_alone(monkeypatch):
    Path("ours").write_text("Ours.\n")
    Path("wide").write_text("Theirs.\n", encoding="utf-16")
    assert "UTF-8" in refusal("merge-driver", "ours", "ours", "wide")["message"]
    assert "gone" in refusal("merge-driver", "gone", "ours", "ours")["message"]
    assert "three files" in refusal("merge-driver", "ours", status=2)["message"]
    monkeypatch.setattr("memvouch.git.driver.MAX_MARKDOWN_FILE_BYTES", 3)
    assert "larger than" in refusal("merge-driver", "ours", "ours", "ours")["message"]
    assert Path("ours").read_text() == "Ours.\n"
