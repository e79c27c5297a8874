"""What only a real process shows: imports, signals, pipes, locales, terminals and shells."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.cli import MEMVOUCH, answer, cli, environment, process

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def imported_by(*arguments):
    script = (
        "import sys; from memvouch_cli.main import main; assert not main(); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, *arguments]
    shown = subprocess.check_output(command, env=environment(), text=True)
    return set(shown.splitlines()[-1].split())


def test_a_recall_loads_nothing_that_it_does_not_need(ledger):
    cli("remember", "Deploys freeze on Fridays.")
    loaded = imported_by("recall", "deploys")
    assert not loaded & {"rich", "yaml", "markdown_it", "tomlkit", "tomllib"}
    commands = {name for name in loaded if name.startswith("memvouch_cli.commands.")}
    assert commands == {"memvouch_cli.commands.reading"}


def test_checking_a_receipt_loads_no_storage(ledger):
    trust = answer("receipt", 1, "-o", "receipt")["ledger"]
    assert not imported_by("verify", "receipt", "--trust", trust) & {"lmdb", "sqlite3"}


def test_a_locale_that_is_not_utf8_loses_nothing(ledger):
    process("remember", "-", "--id", "facts/x", stdin="部署".encode(), PYTHONIOENCODING="cp1252")
    got = process("get", "facts/x", "--json", PYTHONIOENCODING="cp1252")
    assert got.json["memory"]["text"] == "部署"
    assert r"\u90e8\u7f72" in process("get", "facts/x", PYTHONIOENCODING="cp1252").out


@posix
@pytest.mark.parametrize(("arguments", "status"), [(["log"], 0), (["get", "x", "--json"], 1)])
def test_a_closed_pipe_ends_the_output_quietly_and_keeps_the_exit_code(ledger, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(
            [*MEMVOUCH, *arguments], stdout=pipe, stderr=subprocess.PIPE, env=environment()
        )
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_a_failure(ledger):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            [*MEMVOUCH, "log"], stdout=full, stderr=subprocess.PIPE, env=environment()
        )
    assert done.returncode == 1
    assert done.stderr.startswith(b"error: ")
    assert len(done.stderr.splitlines()) == 2


@posix
def test_ctrl_c_is_an_error_like_any_other(ledger):
    def listen():  # a shell's background jobs inherit that it is ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [*MEMVOUCH, "remember", "-", "--json"]
    with subprocess.Popen(command, **PIPES, env=environment(), preexec_fn=listen) as running:
        running.stdin.write(b"x" * 1_500_000)  # more than a pipe holds, so it is reading by now
        running.send_signal(signal.SIGINT)
        out, err = running.communicate(timeout=60)
    assert (running.returncode, err.strip()) == (130, b"")
    assert json.loads(out)["error"]["message"] == "Interrupted."
    assert answer("status")["size"] == 2


@posix
def test_on_a_terminal_the_passphrase_is_asked_twice_and_not_shown(monkeypatch):
    ours, theirs = os.openpty()
    command, streams = [*MEMVOUCH, "init", "--json"], PIPES | {"stdin": theirs}
    # In a session of its own it has no other terminal to ask on.
    with subprocess.Popen(command, **streams, env=environment(), start_new_session=True) as running:
        for prompt in (b"operator:", b"confirmation:"):
            asked = b""
            while not asked.endswith(prompt + b" "):
                more = running.stderr.read1()
                assert more, asked
                asked += more
            os.write(ours, b"correct horse\n")
        out, _ = running.communicate(timeout=60)
    os.write(theirs, b"end")
    assert b"horse" not in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
    assert json.loads(out)["recovery_key"]
    Path("secret").write_text("correct horse")
    monkeypatch.setenv("MEMVOUCH_PASSPHRASE_FILE", "secret")
    cli("agent", "add", "ann")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_there_is_a_completion_script_for_each_shell(shell):
    assert f"_MEMVOUCH_COMPLETE={shell}_complete" in cli("completion", shell).out


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs bash 4.4")
def test_bash_completes_commands_and_options():
    script = cli("completion", "bash").out + (
        'tab() { COMP_WORDS=(memvouch "$@"); COMP_CWORD=$#; COMPREPLY=()\n'
        '  _memvouch_completion memvouch; echo "${COMPREPLY[*]}"; }\n'
        "tab rec; tab agent ''; tab --agent me recall --p"
    )
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    shown = subprocess.check_output(["bash", "-c", script], env=environment(PATH=path), text=True)
    assert shown.splitlines() == [
        "recall receipt",
        "add key list remove revoke rotate show",
        "--peek --private",
    ]


def test_a_name_that_the_locale_cannot_spell_stops_no_command(ledger, tmp_path):
    (lines := tmp_path / "notes.jsonl").write_bytes(b'{"id": "facts/zo\\u00eb", "text": "Tea."}')
    plain = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0, "MEMVOUCH_LEDGER": ledger}
    process("import", lines, **plain)
    assert "Tea." in process("recall", "tea", **plain).out
    cli("list", "--ledger", ledger)
    assert (ledger / "memory/facts/zoë.md").exists()
