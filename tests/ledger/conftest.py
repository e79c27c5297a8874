import calendar
import subprocess
import sys
from textwrap import dedent

import pytest

import memvouch
from memvouch.system import clock


@pytest.fixture
def set_clock(monkeypatch):
    """Stop the clock at a moment in UTC."""

    def set_to(year, month, day=15, hour=12, minute=0):
        moment = 1000 * calendar.timegm((year, month, day, hour, minute, 0))
        monkeypatch.setattr(clock, "now", lambda: moment)

    return set_to


@pytest.fixture
def write(ledger):
    """Remember one thing and close the ledger again, as a command does."""

    def write(memory_id, text, **options):
        with memvouch.open(ledger) as memory:
            return memory.remember(text, id=memory_id, **options)

    return write


@pytest.fixture
def start(ledger):
    """Start Python code in another process, where `memvouch`, `ledger` and `args` are defined."""
    started = []

    def start(code, *args, under=()):
        prelude = "import os, sys, memvouch\nledger, *args = sys.argv[1:]\n"
        command = [*under, sys.executable, "-c", prelude + dedent(code), ledger, *map(str, args)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command, encoding="utf-8", **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def finish():
    """Wait for a process to succeed with nothing to complain of, and give the words it printed."""

    def finish(process):
        output, errors = process.communicate(timeout=120)
        assert (process.returncode, errors) == (0, "")
        return output.split()

    return finish


@pytest.fixture
def pages(ledger):
    """The Markdown files as they are now, by path."""

    def pages():
        view = ledger / "memory"
        files = (path for path in view.rglob("*") if path.is_file())
        return {path.relative_to(view).as_posix(): path.read_bytes().decode() for path in files}

    return pages


@pytest.fixture
def rule_for(ledger):
    """Add one folder, with these lines of TOML, to the policy."""

    def add(folder, rules):
        with memvouch.open(ledger, agent="operator") as operator:
            operator.policy.set(f"{operator.policy.show().text}\n[folders.{folder}]\n{rules}\n")

    return add
