"""What all commands share: help, options, errors and safe output."""

import re
import shlex
import threading
from pathlib import Path

import click
import pytest

import memvouch
from memvouch.notices import notify
from memvouch_cli import terminal
from memvouch_cli.call import Call
from memvouch_cli.menu import menu
from support.cli import answer, cli, refusal

DOCS = Path(__file__).parents[2] / "docs" / "cli.md"


def commands(group=menu, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield pytest.param((*path, name), command, id=" ".join((*path, name)))


@pytest.mark.parametrize(("path", "command"), list(commands()))
def test_a_command_has_a_row_in_the_docs_and_help_with_examples_that_parse(path, command):
    named = "".join(re.findall(r"^\| (`.*?) \|", DOCS.read_text(encoding="utf-8"), re.MULTILINE))
    assert f"`{' '.join(path)}" in named
    shown = cli(*path, "--help").out
    assert "--ledger" in shown
    for example in command.examples:
        assert example in shown
        words = shlex.split(re.sub(r" >.*", "", example.rpartition("| ")[2]))
        assert tuple(words[: len(path) + 1]) == ("memvouch", *path)
        command.make_context("example", words[len(path) + 1 :], obj=Call(None))


def test_with_no_command_the_help_lists_the_everyday_ones_first():
    shown = cli().out
    assert shown.index("remember") < shown.index("init") < shown.index("audit")
    assert answer("--help")["help"] == shown.rstrip()
    assert "memvouch agent add planner" in cli("agent", "-h").out


def test_the_version_is_shown():
    assert cli("--version").out == f"memvouch {answer('--version')['version']}\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["recal", "x"], "Did you mean recall?"),
        (["agent"], "Give a command: add, key, list,"),
        (["get"], "Missing argument 'ID'"),
        (["recall", "x", "-k", "soon"], "'soon' is not a valid integer"),
        (["get", "x", "--loudly"], "--loudly"),
        (["remember", "- a list item", "--id"], "requires an argument"),
        (["list", "--ledger", ""], "it is empty"),
        (["list", "--agent", ""], "it is empty"),
        (["export", ""], "it is empty"),
        (["verify", "receipt"], "--trust"),
        (["init", "--user", "--ledger", "x"], "not both"),
    ],
)
def test_wrong_usage_exits_with_2_and_is_json_when_asked(arguments, said):
    error = refusal(*arguments, status=2)
    assert error["code"] == "malformed"
    assert said in error["message"]
    assert "--help" in error["hint"]
    plain = cli(*arguments, status=2)
    assert plain.out == ""
    assert said in plain.err


def test_a_refusal_gives_its_family_its_cause_and_the_way_out():
    error = refusal("status")
    assert error.keys() == {"code", "message", "hint"}
    assert error["code"] == "not_found"
    plain = cli("status", status=1)
    assert plain.out == ""
    assert plain.err == f"error: {error['message']} (not_found)\nhint: {error['hint']}\n"


def test_the_agent_comes_from_the_last_flag_or_else_the_environment(ledger, monkeypatch):
    cli("agent", "add", "ann")
    cli("agent", "--json", "add", "bob")
    assert answer("whoami")["name"] == "me"
    monkeypatch.setenv("MEMVOUCH_AGENT", "ann")
    assert answer("whoami")["name"] == "ann"
    assert answer("--agent", "bob", "whoami")["name"] == "bob"
    assert cli("--agent", "bob", "whoami", "--agent", "me", "--json").json["name"] == "me"


def test_the_ledger_is_the_one_named_or_else_the_nearest_or_else_the_users(
    ledger, tmp_path_factory, monkeypatch
):
    own = answer("init", "--user", "--no-passphrase")["path"]
    (inner := ledger.parent / "src" / "deep").mkdir(parents=True)
    monkeypatch.chdir(inner)
    assert answer("status")["path"] == str(ledger)
    monkeypatch.chdir(tmp_path_factory.mktemp("outside"))
    assert answer("status")["path"] == own
    monkeypatch.setenv("MEMVOUCH_LEDGER", str(ledger))
    assert answer("status")["path"] == str(ledger)
    assert answer("status", "--ledger", own)["path"] == own


def test_calls_are_in_no_run_unless_one_is_named(ledger, monkeypatch):
    cli("remember", "one")
    cli("remember", "two", "--run", "monday")
    monkeypatch.setenv("MEMVOUCH_RUN", "monday")
    cli("remember", "three")
    cli("--run", "tuesday", "remember", "four")
    cli("remember", "five", "--run", "")
    one, two, three, four, five = (entry["run"] for entry in answer("log", "-n", 5)["entries"])
    assert one is five is None
    assert two == three
    assert len({None, three, four}) == 3


HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e[bold red]x[/]\rover"


def test_no_text_can_act_on_the_terminal(ledger, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    given = f"word {HOSTILE}", "--id", "facts/x", "--title", "[/b]\u202e"
    assert answer("remember", *given)["result"] == "proposed"
    assert r"\x1b]0;title\x07" in cli("review", terminal=True).out
    entry = answer("approve", "--latest", "--agent", "operator")["entry"]
    cli("receipt", entry, "-o", "receipt")
    trust = answer("status")["ledger"]
    for arguments, status in [
        (["get", "facts/x"], 0),
        (["recall", "word"], 0),
        (["history", "facts/x"], 0),
        (["verify", "receipt", "--trust", trust], 0),
        (["import", HOSTILE], 1),
    ]:
        done = cli(*arguments, status=status, terminal=True)
        assert r"\x1b]0;title\x07\x1b[2J\x9b31m\u202e[bold red]x[/]\rover" in done.out + done.err
    assert r"[/b]\u202e" in cli("list", terminal=True).out
    as_json = cli("get", "facts/x", "--json", terminal=True)
    assert as_json.out.rstrip("\n").isprintable()
    assert as_json.json["memory"]["text"] == f"word {HOSTILE}"


def test_output_is_coloured_only_on_a_terminal_unless_set_otherwise(ledger, monkeypatch):
    def coloured(*options, terminal):
        return "\x1b[" in cli("whoami", *options, terminal=terminal).out

    assert coloured(terminal=True)
    assert not coloured(terminal=False)
    cli("config", "set", "color", "never")
    assert not coloured(terminal=True)
    cli("config", "set", "color", "always")
    assert coloured(terminal=False)
    assert not coloured("--json", terminal=True)


def test_long_work_shows_progress_on_a_terminal_and_never_in_the_result(ledger, monkeypatch):
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    watched = cli("audit", "--json", terminal=True)
    assert "Auditing" in watched.err
    assert watched.json["ok"]
    assert cli("audit").err == ""


def test_a_notice_goes_to_standard_error(ledger, monkeypatch):
    monkeypatch.setattr(memvouch.Client, "list", lambda *_, **__: notify("Mind the gap.") or [])
    done = cli("list", "--json")
    assert (done.json, done.err) == ({"memories": []}, "warning: Mind the gap.\n")


def test_a_fault_in_memvouch_is_an_error_and_a_traceback_only_on_request(ledger, monkeypatch):
    monkeypatch.setattr(memvouch.Client, "status", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli("status")
    monkeypatch.setenv("MEMVOUCH_TRACEBACK", "")
    error = refusal("status")
    assert error["code"] == "unavailable"
    assert "ZeroDivisionError" in error["message"]


def test_a_fault_in_a_background_thread_is_no_traceback_either(ledger, monkeypatch):
    def list_with_a_failing_thread(*_, **__):
        thread = threading.Thread(target=lambda: 1 / 0)
        thread.start()
        thread.join()
        return []

    monkeypatch.setattr(memvouch.Client, "list", list_with_a_failing_thread)
    monkeypatch.setenv("MEMVOUCH_TRACEBACK", "")
    assert cli("list").err.startswith("error: Something unexpected went wrong: ZeroDivisionError")
