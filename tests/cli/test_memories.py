from codecs import BOM_UTF8
from pathlib import Path

import pytest

from memvouch_protocol.limits import MAX_TEXT_BYTES
from support.cli import answer, cli, refusal

pytestmark = pytest.mark.usefixtures("ledger")


def text_of(memory_id, *options):
    return answer("get", memory_id, "--peek", *options)["memory"]["text"]


def ids(*arguments):
    return [memory["id"] for memory in answer(*arguments)["memories"]]


def test_a_memory_comes_back_with_all_that_was_given():
    written = answer(
        *("remember", "Deploys freeze on Fridays.", "--id", "window", "--folder", "ops"),
        *("--title", "Deploy window", "--tag", "release", "--tag", "ci", "--source", "file:a.md"),
        *("--confidence", 0.5, "--weight", 2, "--metadata", '{"ticket": 7}'),
    )
    assert written == {
        "id": "ops/window",
        "entry": 2,
        "result": "written",
        "owner": None,
        "similar": [],
    }
    got = answer("get", "ops/window")
    assert got["entry"] == 3
    given = {
        "text": "Deploys freeze on Fridays.",
        "title": "Deploy window",
        "tags": ["release", "ci"],
        "sources": ["file:a.md"],
        "confidence": 0.5,
        "weight": 2,
        "metadata": {"ticket": 7},
        "author": "me",
        "version": 2,
    }
    assert {name: got["memory"][name] for name in given} == given
    shown = cli("get", "ops/window").out
    for part in ("Deploy window", "release, ci", "file:a.md", "0.5", '{"ticket":7}', "Fridays."):
        assert part in shown


def test_replacing_the_text_keeps_the_tags():
    cli("remember", "old", "--id", "facts/x", "--tag", "kept")
    cli("remember", "new", "--id", "facts/x")
    assert answer("get", "facts/x")["memory"]["tags"] == ["kept"]
    assert text_of("facts/x", "--at", 2) == "old"


def test_the_same_sentence_again_changes_nothing():
    assert cli("remember", "Tabs, not spaces.").out.startswith("Remembered facts/")
    assert cli("remember", "Tabs, not spaces.").out.startswith("Unchanged: facts/")


def test_the_markdown_file_is_current_when_the_command_returns(ledger):
    cli("remember", "Deploys freeze on Fridays.", "--id", "facts/window")
    assert "Fridays" in (ledger / "memory/facts/window.md").read_text()
    cli("forget", "facts/window")
    assert not (ledger / "memory/facts/window.md").exists()


@pytest.mark.parametrize("piped", ["é\nb\n".encode(), BOM_UTF8 + "é\r\nb\r\n".encode()])
def test_text_is_read_from_standard_input_however_it_was_saved(piped):
    cli("remember", "-", "--id", "facts/x", stdin=piped)
    assert text_of("facts/x") == "é\nb\n"


@pytest.mark.parametrize(
    ("piped", "said"),
    [(b"", "no text"), (b"caf\xe9", "not UTF-8"), (b"x" * (MAX_TEXT_BYTES + 1), "more than")],
    ids=["empty", "latin-1", "too long"],
)
def test_standard_input_that_is_no_text_is_refused(piped, said):
    assert said in refusal("remember", "-", stdin=piped)["message"]
    assert answer("status")["size"] == 2


def test_text_that_begins_with_a_dash_is_text():
    cli("remember", "- first", "--id", "facts/today", "--title", "- a title")
    cli("remember", "--append", "--force is risky", "--id=facts/today")
    assert cli("remember", "--id", "facts/today", "--append", "--", "--json").out[0] != "{"
    assert text_of("facts/today") == "- first\n--force is risky\n--json"
    assert ids("recall", "-k is risky", "-k1") == ["facts/today"]


@pytest.mark.parametrize(
    "typed", ["{a: 1}", "[1]", "null", '{"a": NaN}', '{"a": 1, "a": 2}', "[" * 100_000], ids=len
)
def test_metadata_that_is_not_exactly_a_json_object_is_refused(typed):
    assert "metadata" in refusal("remember", "x", "--metadata", typed)["message"]


def test_a_write_can_be_held_to_what_was_read():
    version = answer("remember", "The limit is 5.", "--id", "facts/limit")["entry"]
    read = answer("get", "facts/limit")["entry"]
    cli("remember", "The limit is 6.", "--id", "facts/limit", "--if-version", version)
    late = refusal("remember", "The limit is 7.", "--id", "facts/limit", "--if-version", version)
    assert late["code"] == "conflict"
    assert refusal("remember", "Use 5.", "--based-on", read, "--strict")["code"] == "conflict"
    cli("remember", "Use 5.", "--based-on", read)
    assert f"(based on {read})" in cli("log", "-n", 1).out


def test_recall_searches_a_folder_and_records_the_read_unless_it_peeks():
    cli("remember", "We deploy with Helm.", "--id", "ops/helm")
    cli("remember", "We deploy on Thursdays.", "--id", "facts/day")
    assert ids("recall", "deploy", "--folder", "ops") == ["ops/helm"]
    assert ids("recall", "deploy", "thursday", "-k", 1) == ["facts/day"]
    assert answer("recall", "deploy", "--peek")["entry"] is None
    assert cli("recall", "zebra").out == "Nothing found. This read is entry 6.\n"


def test_recall_shows_the_start_of_a_long_memory_and_says_so():
    cli("remember", "\n".join(f"step {n}" for n in range(50)), "--id", "facts/steps")
    shown = cli("recall", "step").out
    assert "  step 7\n  ... `memvouch get` shows the rest." in shown
    assert "step 49" in cli("get", "facts/steps").out


def test_a_list_lines_up_in_any_script():
    cli("remember", "x", "--id", "facts/部署")
    cli("remember", "y", "--id", "facts/plan", "--title", "The plan")
    heading, plan, deploy, total = cli("list").out.splitlines()
    assert heading.startswith("ID          VERSION")
    assert plan.startswith("facts/plan  3 ")
    assert deploy.startswith("facts/部署  2 ")
    assert total == "2 memories."
    assert "text" not in answer("list")["memories"][0]
    assert ids("list", "other") == []


def test_a_forgotten_memory_can_be_found_and_brought_back():
    first = answer("remember", "one", "--id", "facts/x")["entry"]
    cli("remember", "two", "--id", "facts/x")
    cli("forget", "facts/x")
    assert "already forgotten" in cli("forget", "facts/x").out
    missing = refusal("get", "facts/x")
    assert (missing["code"], missing["entry"]) == ("not_found", 5)
    assert (ids("list"), ids("list", "--forgotten")) == ([], ["facts/x"])
    cli("restore", "facts/x")
    assert text_of("facts/x") == "two"
    cli("restore", "facts/x", "--version", first)
    assert text_of("facts/x") == "one"


def test_history_shows_diffs_and_follows_a_rename():
    cli("remember", "Use MySQL.", "--id", "facts/db")
    cli("remember", "Use Postgres.", "--id", "facts/db")
    cli("rename", "facts/db", "design/db")
    steps = answer("history", "design/db")["entries"]
    assert [step["action"] for step in steps] == ["created", "changed", "renamed"]
    assert "  -Use MySQL.\n  +Use Postgres.\n" in cli("history", "design/db").out


def test_a_digest_can_be_checked_now_or_in_the_past():
    entry = answer("remember", "one")["entry"]
    digest = answer("digest")["digest"]
    assert "It matches." in cli("digest", "--verify", digest).out
    cli("remember", "two")
    assert refusal("digest", "--verify", digest)["code"] == "tampered"
    assert answer("digest", "--at", entry, "--verify", digest)["digest"] == digest


def test_importing_twice_changes_nothing(monkeypatch):
    Path("notes").mkdir()
    Path("notes/plan.md").write_text("# Plan\n\nShip it.\n")
    Path("notes/logo.png").write_bytes(b"\x89PNG")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("USERPROFILE", str(Path.cwd()))
    shown = cli("import", "~/notes", "--into", "team").out
    assert "logo.png" in shown
    assert "Imported 1 memory; 0 unchanged." in shown
    again = answer("import", "notes", "--into", "team")
    assert (again["written"], again["unchanged"], again["refused"]) == (0, 1, [])
    assert ids("list") == ["team/plan"]


def test_an_import_that_refuses_a_file_fails_but_takes_the_rest():
    Path("good.md").write_text("Ship it.\n")
    Path("bad.md").write_bytes(b"caf\xe9")
    result = cli("import", "good.md", "bad.md", "--json", status=1).json
    assert result["written"] == 1
    assert [(r["path"], r["cause"]) for r in result["refused"]] == [("bad.md", "not UTF-8 text")]
    assert result["error"]["code"] == "malformed"
    assert "Refused bad.md: not UTF-8 text. Save" in cli("import", "bad.md", status=1).out
