import signal
import subprocess
import sys

import pytest

from support.cli import MEMVOUCH, answer, cli, environment, refusal


@pytest.fixture(autouse=True)
def in_the_project(ledger, monkeypatch):
    monkeypatch.chdir(ledger.parent)


def test_a_trace_is_a_tree_json_or_a_flowchart(poison):
    shown = cli("taint", "facts/mirror").out
    assert "\n└─ facts/plan@" in shown and "\n   └─ facts/build@" in shown
    assert "2 versions, 2 still in use" in shown and "count as clean" in shown
    found = answer("why", "facts/build")["memories"]
    assert [(one["id"], one["link"]) for one in found] == [
        ("facts/plan", "exposed"),
        ("facts/mirror", "declared"),
    ]
    assert answer("why", "facts/build", "--declared")["memories"] == []
    assert len(answer("taint", "--run", "scrape", "--cautious")["memories"]) == 3
    assert cli("taint", "--by", "eve", "--mermaid").out.startswith("flowchart TD\n")
    assert answer("readers", "facts/plan")["readers"][0]["agent"] == "bob"


def test_a_deep_or_wide_tree_stays_readable(act, monkeypatch):
    monkeypatch.setattr("memvouch_cli.commands.tracing._VERSIONS_DRAWN", 35)
    for _ in range(40):
        act("ann").remember("x", id="facts/log", append=True)
    lines = cli("why", "facts/log").out.splitlines()
    assert max(map(len, lines)) < 140
    assert lines[-1] == "... and 5 more, which --json lists."


def test_apply_does_what_was_shown_or_nothing(poison, act, texts):
    asked = "rollback", "--tainted", "facts/mirror"
    assert "This would change 3 memories" in cli(*asked).out
    cli("rollback", "--by", "eve")
    act("ann", "a").remember("More.", id="facts/more")
    for _ in range(2):
        assert refusal(*asked, "--apply")["code"] == "conflict"
    assert len(answer(*asked)["changes"]) == 4
    assert "Rolled back 4 memories" in cli(*asked, "--apply").out
    assert len(texts()) == 2


def test_an_old_plan_binds_nothing_and_a_named_one_always_does(wait, poison, act):
    plan = answer("rollback", "--to", "1")["plan"]
    act("ann").remember("More.")
    wait(minutes=60)
    assert refusal("rollback", "--to", "1", "--apply", "--plan", plan)["code"] == "conflict"
    assert answer("rollback", "--to", "1", "--apply")["entry"]


def test_run_selects_only_as_an_option(poison, monkeypatch):
    assert len(answer("rollback", "--run", "a")["changes"]) == 1
    assert refusal("rollback", "--run", "a", "--to", "0", status=2)["code"] == "malformed"
    assert len(answer("receipt", "--run", "a", "-o", "run.receipt")["entries"]) == 2
    assert len(answer("log", "--run", "a")["entries"]) == 2
    monkeypatch.setenv("MEMVOUCH_RUN", "a")
    assert len(answer("log")["entries"]) > 2
    assert refusal("rollback", status=2)["code"] == "malformed"


@pytest.mark.parametrize(
    "arguments",
    [["taint"], ["log", "--follow"], ["replay", "--to", "1"], ["receipt", "-o", "x"]],
)
def test_wrong_usage(arguments):
    assert refusal(*arguments, status=2)["code"] == "malformed"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_follow_prints_entries_as_they_land_and_ends_quietly(memory):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(
        [*MEMVOUCH, "log", "-fn1"],
        env=environment(),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as follower:
        assert "enrolled me" in follower.stdout.readline()
        memory.remember("News.", id="facts/news")
        assert "wrote facts/news" in follower.stdout.readline()
        follower.send_signal(signal.SIGINT)
        assert (follower.communicate(timeout=60), follower.returncode) == (("", ""), 0)
