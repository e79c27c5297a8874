from pathlib import Path

import pytest

from support.cli import answer, cli, refusal


@pytest.fixture(autouse=True)
def ann(ledger):
    cli("agent", "add", "ann")


def listed(*options):
    return [(memory["id"], memory["owner"]) for memory in answer("list", *options)["memories"]]


def verdict(entry, *options):
    cli("receipt", entry, "-o", "receipt", *options)
    return cli("verify", "receipt", "--trust", answer("status")["ledger"]).out


def test_a_private_memory_is_labelled_for_its_owner_and_hidden_from_others():
    cli("remember", "Tea is in the kitchen.", "--id", "facts/kitchen")
    assert "PRIVATE TO" not in cli("list").out
    label = "facts/tea (private to me)"
    assert label in cli("remember", "I like tea.", "--id", "facts/tea", "--private").out
    assert label in cli("get", "facts/tea").out
    assert label in cli("recall", "tea").out
    assert "PRIVATE TO" in cli("list").out
    assert len(answer("recall", "tea")["memories"]) == 2
    assert len(answer("recall", "tea", "--shared")["memories"]) == 1
    assert len(answer("recall", "tea", "--agent", "ann")["memories"]) == 1
    assert refusal("recall", "tea", "--owner", "me", "--agent", "ann")["code"] == "denied"
    assert "facts/tea" not in cli("log", "--agent", "ann").out


@pytest.mark.parametrize("space", [["--private"], ["--owner", "me"], ["--shared"]])
def test_every_command_keeps_to_the_space_that_is_named(space):
    cli("remember", "private", "--id", "facts/x", "--private")
    cli("remember", "shared", "--id", "facts/x", "--shared")
    text, owner, other = ("shared", None, "me") if "--shared" in space else ("private", "me", None)
    assert answer("get", "facts/x", *space)["memory"]["text"] == text
    assert f"+{text}" in cli("history", "facts/x", *space).out
    assert answer("forget", "facts/x", *space)["owner"] == owner
    assert answer("restore", "facts/x", *space)["owner"] == owner
    assert answer("rename", "facts/x", "facts/y", *space)["owner"] == owner
    assert listed(*space) == [("facts/y", owner)]
    assert answer("erase", "facts/y", "--apply", *space)["owner"] == owner
    assert listed() == [("facts/x", other)]


def test_with_no_flag_an_update_and_a_private_folder_stay_private():
    cli("remember", "one", "--id", "facts/x", "--private")
    assert answer("remember", "two", "--id", "facts/x")["owner"] == "me"
    assert answer("remember", "three", "--id", "preferences/y")["owner"] == "me"
    assert refusal("remember", "four", "--shared", "--owner", "me")["code"] == "malformed"


def test_an_import_can_be_private():
    Path("diary.md").write_text("Dear diary.")
    cli("import", "diary.md", "--private")
    assert listed() == [("facts/diary", "me")]


def test_the_hint_of_a_refusal_is_the_grant_that_lifts_it():
    cli("remember", "Mine.", "--id", "facts/x", "--private")
    as_ann = ["--owner", "me", "--agent", "ann"]
    for attempt in (["get", "facts/x"], ["remember", "Hers.", "--id", "facts/x"]):
        cli(*refusal(*attempt, *as_ann)["hint"].partition("memvouch ")[2].split())
        cli(*attempt, *as_ann)
    assert answer("grants")["spaces"][0]["writers"] == ["ann"]
    assert cli("grants").out.splitlines()[1].split() == ["me", "-", "ann"]
    assert "ann has no grant" in cli("revoke-grant", "ann").out
    assert refusal("get", "facts/x", *as_ann)["code"] == "denied"


def test_only_the_operator_shares_the_space_of_another():
    assert refusal("grant", "ann", "--owner", "me", "--agent", "ann")["code"] == "denied"
    as_operator = ["--owner", "me", "--agent", "operator"]
    assert answer("grant", "ann", *as_operator)["readers"] == ["ann"]
    assert answer("revoke-grant", "ann", *as_operator)["readers"] == []


def test_a_receipt_discloses_only_the_private_memory_that_its_owner_names():
    cli("remember", "Green tea.", "--id", "preferences/green")
    cli("remember", "Black tea.", "--id", "preferences/black")
    read = answer("recall", "tea")["entry"]
    assert verdict(read).count("not disclosed (private to me)") == 2
    shown = verdict(read, "--disclose", "preferences/green")
    assert "Green tea." in shown
    assert "Black" not in shown
    cli("receipt", read, "-o", "r", "--disclose", "preferences/green", "--agent", "ann", status=1)
    assert not Path("r").exists()


def test_erasing_is_a_plan_until_applied_and_is_then_on_record():
    cli("remember", "Quince Lane 4", "--id", "facts/address")
    cli("remember", "Quince Lane 5", "--id", "facts/address")
    plan = cli("erase", "facts/address").out
    for said in ("would erase 2 versions", "git history", "backup", "others", "--apply"):
        assert said in plan
    assert answer("status")["size"] == 5
    assert "Erased 2 versions" in cli("erase", "facts/address", "--apply").out
    entry = answer("erase", "facts/address")["entry"]
    assert "already erased" in cli("erase", "facts/address", "--apply").out
    history = cli("history", "facts/address").out
    assert f"erased in entry {entry}" in history
    assert "Quince" not in history
    assert "erased facts/(erased)" in cli("log", "-n", 1).out
    assert "2 texts, each by a signed order" in cli("audit").out
    assert "operator ordered the erasure of 1 memory" in verdict(entry)


def test_a_plan_names_the_other_ids_of_a_renamed_memory():
    cli("remember", "Quince Lane", "--id", "facts/old")
    cli("rename", "facts/old", "facts/new")
    assert "The text stays in facts/new" in cli("erase", "facts/old").out
    assert "under another id: facts/old" in cli("erase", "facts/new").out
