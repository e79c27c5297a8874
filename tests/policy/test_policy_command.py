import shlex
import sys
import tempfile
from pathlib import Path

import pytest

from support.attended import attended
from support.cli import answer, cli, refusal

OPERATOR = ("--agent", "operator")
DIFF = "-proposal_days = 7\n+proposal_days = 3\n"


@pytest.fixture(autouse=True)
def drafts(ledger, tmp_path, monkeypatch):
    """In the ledger's project, with a changed policy.toml. Gives the folder of temporary files."""
    monkeypatch.chdir(tmp_path)
    shown = cli("policy", "show").out
    Path("policy.toml").write_text(shown.replace("proposal_days = 7", "proposal_days = 3"))
    (folder := tmp_path / "drafts").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """An editor that changes the first text that it finds of each pair to the second."""

    def making(*pairs):
        (script := tmp_path / "editor.py").write_text(
            "import pathlib, sys\n"
            "text = (file := pathlib.Path(sys.argv[1])).read_text()\n"
            f"old, new = next(pair for pair in {pairs} if pair[0] in text)\n"
            "file.write_text(text.replace(old, new))\n"
        )
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, str(script)]))

    if sys.platform == "win32":
        pytest.skip("needs POSIX quoting")
    return making


def days():
    return answer("policy", "show")["policy"].get("proposal_days", 7)


def test_a_script_gets_the_diff_and_is_not_asked():
    assert cli("policy", "set", "policy.toml", *OPERATOR).out == DIFF + "Set the policy (entry 2)\n"
    assert days() == 3
    assert answer("policy", "set", "policy.toml", *OPERATOR)["result"] == "unchanged"


def test_the_policy_can_come_from_standard_input():
    cli("policy", "set", "-", *OPERATOR, stdin=b"\xef\xbb\xbfProposal_Days = 3\r\n")
    assert days() == 3


def test_a_dry_run_shows_the_diff_and_signs_nothing():
    assert cli("policy", "set", "policy.toml", "--dry-run", *OPERATOR).out.startswith(DIFF)
    assert days() == 7


def test_a_refusal_changes_nothing():
    Path("bad.toml").write_text("proposal_dais = 3")
    assert refusal("policy", "set", "policy.toml")["code"] == "denied"
    assert refusal("policy", "set", "bad.toml", *OPERATOR)["code"] == "malformed"
    assert refusal("policy", "set", "gone.toml", *OPERATOR)["code"] == "not_found"
    assert answer("status")["size"] == 2


@pytest.mark.parametrize(("typed", "status", "after"), [("y", 0, 3), ("n", 1, 7), ("", 1, 7)])
def test_a_terminal_shows_the_diff_and_asks_before_signing(typed, status, after):
    answers = [("Sign this policy?", typed)]
    shown = attended("policy", "set", "policy.toml", *OPERATOR, answers=answers, status=status)
    assert shown.startswith(DIFF + "Sign this policy?")
    assert days() == after


def test_a_policy_that_changes_during_the_question_is_not_overwritten():
    def change_it_then_agree():
        cli("policy", "set", "-", *OPERATOR, stdin=b"proposal_days = 9")
        return "y"

    answers = [("Sign this policy?", change_it_then_agree)]
    shown = attended("policy", "set", "policy.toml", *OPERATOR, answers=answers, status=1)
    assert "changed meanwhile" in shown
    assert days() == 9


def test_an_edit_is_signed_and_leaves_no_file(editor, drafts):
    editor(("proposal_days = 7", "proposal_days = 3"))
    assert DIFF in cli("policy", "edit", *OPERATOR).out
    assert (days(), list(drafts.iterdir())) == (3, [])


def test_an_edit_with_a_mistake_is_kept(editor, drafts):
    editor(("proposal_days = 7", "proposal_days = soon"))
    refused = cli("policy", "edit", *OPERATOR, status=1)
    [draft] = drafts.iterdir()
    assert str(draft) in refused.err
    assert "soon" in draft.read_text()
    assert days() == 7


def test_in_a_terminal_a_mistake_goes_back_to_the_editor(editor):
    editor(("proposal_days = 7", "proposal_days = soon"), ("soon", "3"))
    answers = [("Edit it again?", "y"), ("Sign this policy?", "y")]
    assert DIFF in attended("policy", "edit", *OPERATOR, answers=answers)
    assert days() == 3


def test_no_editor_opens_for_one_who_could_not_sign(editor, drafts):
    editor(("proposal_days = 7", "proposal_days = 3"))
    assert refusal("policy", "edit")["code"] == "denied"
    assert list(drafts.iterdir()) == []


def test_editing_needs_an_editor_that_works(editor):
    assert "policy set" in refusal("policy", "edit", *OPERATOR)["hint"]
    editor(("not in the policy", ""))
    assert "$EDITOR" in refusal("policy", "edit", *OPERATOR)["hint"]
