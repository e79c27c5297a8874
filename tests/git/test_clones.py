"""What is committed, and what a teammate makes of it."""

from codecs import BOM_UTF8
from pathlib import Path

import pytest

import memvouch
from memvouch.git.ignore import write_ignore_rules
from memvouch.location import Location
from memvouch_protocol.policy import Folder, Policy
from support.cli import answer, cli, refusal

IGNORE = Path(".memvouch/.gitignore")


def save(path, text="Text.\n"):
    (file := Path(".memvouch", path)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.fixture
def committed(git, commit):
    def paths():
        commit()
        return {path.removeprefix(".memvouch/") for path in git("ls-files", ".memvouch").split()}

    return paths


@pytest.fixture
def clone(git, commit, monkeypatch, tmp_path_factory):
    """Call it to commit, and become a teammate in a fresh clone."""

    def become(*options):
        commit()
        git("clone", *options, ".", "../clone")
        monkeypatch.chdir("../clone")
        monkeypatch.setenv("MEMVOUCH_HOME", str(tmp_path_factory.mktemp("teammate")))

    return become


def test_only_the_lasting_folders_can_be_committed(project, committed):
    cli("init", "--no-passphrase")
    for folder in ("now", "daily", "worklog", "conversation", "branches", "preferences"):
        save(f"memory/{folder}.md")
        save(f"memory/{folder}/note.md")
    save("memory/.trash/daily.md")
    lasting = {"memory/core.md", "memory/facts/now.md", "memory/facts/index.md", "memory/own/a.md"}
    for path in lasting:
        save(path)
    assert committed() == {".gitignore", *lasting}


def test_the_rules_follow_the_policy_and_the_users_lines_stay(project, committed):
    cli("init", "--no-passphrase")
    mine = b"!/NOTES\r\n/memory/drafts/"
    IGNORE.write_bytes(BOM_UTF8 + IGNORE.read_bytes().replace(b"\n", b"\r\n") + mine)
    for path in ("NOTES", "memory/now.md", "memory/drafts/a.md", "memory/%63on/a.md"):
        save(path)
    write_ignore_rules(Location(".memvouch"), Policy({"con": Folder(git=False)}))
    assert committed() == {".gitignore", "NOTES", "memory/now.md"}
    assert IGNORE.read_bytes().endswith(b"\r\n" + mine)


def test_an_ignore_file_that_came_with_a_clone_cannot_let_the_log_in(project, committed):
    save(".gitignore", "*.tmp\n")
    cli("init", "--no-passphrase")
    assert committed() == {".gitignore"}
    assert IGNORE.read_text().endswith("\n*.tmp\n")


def test_what_a_linked_ignore_file_leads_to_is_neither_copied_nor_changed(project):
    Path(".memvouch").mkdir()
    IGNORE.symlink_to(project / "README")
    cli("init", "--no-passphrase")
    assert "A project." not in IGNORE.read_text()
    assert Path("README").read_text() == "A project.\n"


@pytest.mark.parametrize("crlf", ["false", "true"])
def test_a_teammate_gets_a_ledger_of_their_own_with_the_same_digest(project, git, clone, crlf):
    first = answer("init", "--no-passphrase", "--no-review")
    cli("remember", "We use Postgres.", "--id", "decisions/db#Engine", "--title", "The engine")
    cli("remember", "One.\n\n## Two\n## Three\n```", "--id", "decisions/db#odd")
    cli("remember", "Tabs.", "--id", "core", "--tag", "style")
    cli("remember", "A long name.", "--id", "facts/" + "é" * 100)
    digest = answer("digest")
    assert digest["memories"] == 4
    clone("--config", f"core.autocrlf={crlf}")
    assert "memvouch init" in refusal("recall", "Postgres")["hint"]
    assert answer("init", "--no-passphrase")["ledger"] != first["ledger"]
    assert answer("digest")["digest"] == digest["digest"]
    assert git("status", "--short") == ""
    cli("audit")


def test_a_clone_keeps_the_teams_further_ignore_rules(project, git, clone):
    cli("init", "--no-passphrase")
    with memvouch.open() as memory:
        memory.remember("Fridays are frozen.")
    IGNORE.write_text(IGNORE.read_text().replace("/memory/now/\n", "/memory/now/\n/memory/tmp/\n"))
    clone()
    memvouch.init(passphrase="a long passphrase")
    assert git("status", "--short") == ""
    assert answer("digest")["memories"] == 1


def test_a_file_that_is_refused_is_reported_and_kept(project):
    broken = "## A\n<!-- @id: a {broken -->\nText.\n"
    save("memory/facts/broken.md", broken)
    save("memory/decisions/db.md")
    shown = cli("init", "--no-passphrase").out
    assert "Signed 1 memory" in shown
    assert "kept as it is: facts/broken.md" in shown
    assert "recovery key" in shown
    assert Path(".memvouch/memory/facts/broken.md").read_text() == broken


@pytest.mark.parametrize(("options", "active"), [((), 0), (("--no-review",), 1)])
def test_someone_who_works_alone_can_do_without_review(options, active):
    cli("init", "--no-passphrase", *options)
    cli("remember", "We use Postgres.", "--id", "decisions/db")
    assert answer("digest")["memories"] == active
