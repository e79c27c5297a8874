"""Worktrees and branches."""

from pathlib import Path

import pytest

from memvouch.git.branches import branch_scope
from memvouch_protocol.ids import fold, folder_of
from support.cli import answer, cli, refusal


@pytest.mark.parametrize("committed", [True, False])
def test_a_worktree_uses_the_main_checkouts_ledger(project, git, commit, monkeypatch, committed):
    ledger = answer("init", "--no-passphrase")["path"]
    cli("remember", "Fridays are frozen.", "--id", "facts/freeze")
    if committed:
        commit()
    git("worktree", "add", "../feature")
    (deep := project.parent / "feature" / "src").mkdir()
    monkeypatch.chdir(deep)
    monkeypatch.setenv("PATH", "")  # git is not run
    assert "Fridays" in cli("get", "facts/freeze").out
    for named in ("..", "../.memvouch"):
        assert answer("status", "--ledger", named)["path"] == ledger
    monkeypatch.chdir("..")
    assert ledger in refusal("init", "--no-passphrase")["message"]
    assert not Path(".memvouch/log").exists()


def test_the_first_init_in_a_worktree_makes_the_ledger_for_all(project, git, monkeypatch):
    git("worktree", "add", "../feature")
    monkeypatch.chdir("../feature")
    assert answer("init", "--no-passphrase")["path"] == str(project / ".memvouch")
    assert not Path(".memvouch").exists()


def test_a_worktree_of_a_bare_repository_and_a_submodule_have_their_own(project, git, monkeypatch):
    git("clone", "--bare", ".", "../bare/.git")
    git("-C", "../bare/.git", "worktree", "add", "../tree")
    git("-c", "protocol.file.allow=always", "submodule", "add", project, "part")
    for top in (project.parent / "bare" / "tree", project / "part"):
        monkeypatch.chdir(top)
        assert answer("init", "--no-passphrase")["path"] == str(top / ".memvouch")


def test_each_checkout_has_the_scope_of_its_own_branch(project, git):
    git("worktree", "add", "-b", "fix/login", "../feature")
    assert branch_scope(project / "not" / "there") == "branches/main"
    assert branch_scope(project.parent / "feature") == "branches/fix~login"


def test_branches_that_look_alike_get_different_scopes_of_one_segment(project, git):
    names = ["a/b", "a-b", "a#b", "A-b", "a%2Fb", "修复/登录", "x" * 70 + "1", "x" * 70 + "2"]
    scopes = set()
    for name in names:
        git("symbolic-ref", "HEAD", f"refs/heads/{name}")
        scopes.add(scope := branch_scope(project))
        assert (scope.count("/"), scope.count("#"), fold(scope)) == (1, 0, scope)
        assert folder_of(f"{scope}/note") == "branches"
    assert len(scopes) == len(names)


def test_there_is_no_scope_outside_git_or_off_a_branch(project, git):
    assert branch_scope(project.parent) is None
    git("switch", "--detach")
    assert branch_scope(project) is None
    for head in (b"", b"ref: refs/heads/.invalid\n", b"\0\xff"):
        Path(".git/HEAD").write_bytes(head)
        assert branch_scope(project) is None


def test_a_worktree_whose_repository_is_gone_still_works_alone():
    Path(".git").write_bytes(b"gitdir: ../gone/.git/worktrees/x\r\n")
    assert branch_scope(Path()) is None
    assert answer("init", "--no-passphrase")["path"] == str(Path.cwd() / ".memvouch")


def test_a_branchs_notes_are_recalled_on_it_and_elsewhere_only_on_request(project, git):
    def recalled(*options):
        return sorted(memory["text"] for memory in answer("recall", "login", *options)["memories"])

    cli("init", "--no-passphrase")
    cli("remember", "The login page is in web/.")
    git("switch", "--create", "fix/login")
    cli("remember", "Half of the login fix is done.", "--branch")
    assert recalled() == ["Half of the login fix is done.", "The login page is in web/."]
    git("switch", "main")
    assert recalled() == ["The login page is in web/."]
    assert recalled("--folder", "branches") == ["Half of the login fix is done."]
    git("switch", "--detach")
    assert "No git branch" in refusal("remember", "Lost.", "--branch")["message"]
