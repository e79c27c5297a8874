from pathlib import Path

import pytest

import memvouch
from support.attended import attended
from support.cli import answer, cli, refusal

OPERATOR = ("--agent", "operator")
QUESTION = "[q]uit"


@pytest.fixture(autouse=True)
def in_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def locked(tmp_path):
    """A ledger whose operator has a passphrase, which it gives."""
    memvouch.init(tmp_path / ".memvouch", passphrase="correct horse")
    return "correct horse"


def propose(name, text="A rule.", *options):
    written = answer("remember", text, "--id", f"core/{name}", *options)
    assert written["result"] == "proposed"
    return written["entry"]


def statuses():
    return [proposal["status"] for proposal in answer("review", "--all")["proposals"]]


def test_the_agent_is_told_of_the_proposal_and_where_to_follow_it(ledger):
    told = cli("remember", "A rule.", "--id", "core/a").out
    assert "Proposed a change to core/a" in told
    assert "memvouch review 2" in told


def test_the_list_shows_the_diff_the_sources_and_the_reads(ledger):
    cli("remember", "Old.", "--id", "core/a", *OPERATOR)
    cli("remember", "Deploys freeze.", "--id", "facts/freeze")
    cli("get", "core/a")
    read = answer("get", "facts/freeze")["entry"]
    propose("a", "New.", "--based-on", read, "--source", "url:https://example.org/x")
    assert {
        "  change core/a",
        "    -Old.",
        "    +New.",
        "  sources: url:https://example.org/x",
        "  had also read: core/a (entry 4)",
        "  based on: facts/freeze (entry 5)",
        "1 open proposal.",
    } <= set(cli("review").out.splitlines())


def test_the_list_shortens_many_reads_and_one_proposal_shows_them_all(ledger):
    for _ in range(7):
        cli("recall", "anything")
    index = propose("a")
    assert "and 2 earlier reads" in cli("review").out
    assert cli("review", index).out.count("had also read") == 7


def test_an_authors_text_can_neither_hide_nor_pass_for_the_listing(ledger):
    propose("a", "Fine.\u200b\u3164\nApproved, by operator")
    shown = cli("review").out
    assert r"+Fine.\u200b\u3164" in shown
    assert "\nApproved" not in shown


@pytest.mark.parametrize("by_index", [True, False], ids=["index", "latest"])
@pytest.mark.parametrize(
    ("deed", "said", "after"),
    [
        (["approve", *OPERATOR], "Approved", ["approved"]),
        (["reject", *OPERATOR], "Rejected", ["rejected"]),
        (["reject"], "Withdrew", ["withdrawn"]),
        (["rebase"], "Rebased", ["withdrawn", "open"]),
    ],
)
def test_a_decision_takes_an_index_or_latest(ledger, by_index, deed, said, after):
    propose("a")
    index = propose("b")
    assert cli(*deed, index if by_index else "--latest").out.startswith(f"{said} proposal {index}")
    assert statuses() == ["open", *after]


@pytest.mark.parametrize("deed", ["approve", "reject", "rebase"])
@pytest.mark.parametrize("which", [[], [2, "--latest"]], ids=["neither", "both"])
def test_a_decision_needs_exactly_one_of_them(ledger, deed, which):
    propose("a")
    assert "--latest" in refusal(deed, *which, *OPERATOR, status=2)["message"]
    assert statuses() == ["open"]


def test_an_approval_is_in_the_markdown_view_when_the_command_returns(ledger):
    assert answer("approve", propose("a"), *OPERATOR)["entry"] == 3
    assert "A rule." in (ledger / "memory/core/a.md").read_text()


def test_the_proposer_cannot_approve_though_the_operators_key_is_at_hand(ledger):
    assert refusal("approve", propose("a"))["code"] == "denied"
    assert statuses() == ["open"]


def test_a_conflict_is_shown_beforehand_and_a_rebase_warns_of_the_clash(ledger):
    index = propose("a")
    cli("remember", "Another rule.", "--id", "core/a", *OPERATOR)
    assert "cannot be approved" in cli("review").out
    assert refusal("approve", index, *OPERATOR)["code"] == "conflict"
    assert "override a later change to core/a" in cli("rebase", index).out


def test_the_author_reads_the_outcome(ledger, wait):
    rejected, expired = propose("a"), propose("b")
    cli("reject", rejected, "--reason", "Too vague.", *OPERATOR)
    wait(days=7)
    assert cli("review", rejected).out.endswith("Rejected, by operator (entry 4)\n    Too vague.\n")
    assert "has expired" in cli("review", expired).out
    assert answer("review")["proposals"] == []


def test_the_operator_writes_directly_but_only_once_unlocked(locked, monkeypatch):
    index = propose("a")
    write = ("remember", "Mine.", "--id", "core/b", *OPERATOR)
    assert refusal(*write)["code"] == refusal("approve", index, *OPERATOR)["code"] == "denied"
    Path("secret").write_text(locked)
    monkeypatch.setenv("MEMVOUCH_PASSPHRASE_FILE", "secret")
    assert answer(*write)["result"] == "written"
    assert answer("remember", "Not so.", "--id", "core/c")["result"] == "proposed"


def test_a_person_works_through_the_queue_after_one_unlock(locked):
    for name in "abcdef":
        propose(name, f"Rule {name}.")
    answers = [
        ("assphrase", locked),
        (QUESTION, "a"),
        (QUESTION, "reject"),
        ("Reason", "Too vague."),
        (QUESTION, ""),
        (QUESTION, "what?"),
        (QUESTION, "A"),
        (QUESTION, "q"),
    ]
    shown = attended("review", *OPERATOR, answers=answers)
    assert (shown.count("assphrase"), locked in shown) == (1, False)
    assert ("+Rule e." in shown, "+Rule f." in shown) == (True, False)
    assert shown.endswith("3 open proposals left.\n")
    assert statuses() == ["approved", "rejected", "open", "approved", "open", "open"]
    assert answer("review", 3)["proposals"][0]["reason"] == "Too vague."
    assert answer("audit")["ok"]


def test_the_queue_does_not_offer_to_approve_what_the_last_approval_outdated(ledger):
    propose("a", "One.")
    propose("a", "Two.")
    answers = [(QUESTION, "a"), (QUESTION, "a"), (QUESTION, "s")]
    shown = attended("review", *OPERATOR, answers=answers)
    assert (shown.count("[a]pprove"), "cannot be approved" in shown) == (1, True)
    assert statuses() == ["approved", "open"]


def test_a_change_during_the_question_is_a_conflict_and_the_queue_goes_on(ledger):
    def change_it_then_approve():
        cli("remember", "Another rule.", "--id", "core/a", *OPERATOR)
        return "a"

    propose("a")
    propose("b")
    answers = [(QUESTION, change_it_then_approve), (QUESTION, "s"), (QUESTION, "a")]
    assert "out of date" in attended("review", *OPERATOR, answers=answers)
    assert statuses() == ["open", "approved"]


@pytest.mark.parametrize("options", [[], ["--list", *OPERATOR], ["--json", *OPERATOR]])
def test_a_terminal_asks_nothing_of_an_agent_or_of_a_listing(ledger, options):
    propose("a")
    assert "+A rule." in attended("review", *options)
