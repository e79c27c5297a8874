"""The main job, in real processes: agents share memory, and a stranger checks what they did."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from support import outside
from support.cli import answer, cli, environment, process

AGENTS = [f"agent-{number}" for number in range(8)]
ROUNDS = 6

# Waits for the word to go, then calls the command line over and over.
WORKER = """
import sys
from memvouch_cli.running import run

name, rounds = sys.argv[1], int(sys.argv[2])
print("ready", flush=True)
sys.stdin.readline()
for number in range(rounds):
    note = [f"Finding {number} of {name} on deploys.", "--id", f"work/{name}/{number}"]
    for arguments in (["remember", *note], ["recall", "findings on deploys"]):
        assert run([*arguments, "--agent", name, "--json"]) == 0
"""


def folders_to_import():
    Path("notes").mkdir()
    Path("notes/decisions.md").write_text("## Database\n\nPostgres.\n\n## Deploys\n\nThursdays.\n")
    public = os.environ.get("MEMVOUCH_TEST_DATA")
    samples = sorted(Path(public, "memories").iterdir()) if public else []
    return [Path("notes"), *(folder for folder in samples if any(folder.rglob("*.md")))]


def work_at_once():
    """Each agent's replies. The first would go on for ever, and is killed in mid-stride."""
    with ExitStack() as running:
        workers = []
        for name in AGENTS:
            command = [sys.executable, "-c", WORKER, name, str(ROUNDS if workers else 10**9)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            worker = running.enter_context(subprocess.Popen(command, **pipes, env=environment()))
            running.callback(worker.kill)
            workers.append(worker)
        assert all(worker.stdout.readline().strip() == b"ready" for worker in workers)
        for worker in workers:
            worker.stdin.close()
        doomed, *others = workers
        early = b"".join(doomed.stdout.readline() for _ in range(4))
        doomed.kill()
        outputs = [early + doomed.stdout.read(), *(worker.stdout.read() for worker in others)]
        assert doomed.wait() != 0
        assert [worker.wait() for worker in others] == [0] * len(others)
    # What follows the last line end was never acknowledged.
    replies = ([json.loads(line) for line in output.split(b"\n")[:-1]] for output in outputs)
    return dict(zip(AGENTS, replies, strict=True))


def test_agents_share_memory_through_a_crash_and_a_stranger_checks_them(tmp_path, tmp_path_factory):
    trust = process("init", "--no-passphrase", "--json").json["ledger"]
    for folder in folders_to_import():
        assert process("import", folder, "--agent", "operator", "--json").json["written"] > 0
    for name in AGENTS:
        cli("agent", "add", name)

    replies = work_at_once()

    listed = process("list", "work", "--json").json["memories"]
    stored = {(memory["id"], memory["version"], memory["author"]) for memory in listed}
    acknowledged = {(r["id"], r["entry"], name) for name in AGENTS for r in replies[name][::2]}
    assert len(acknowledged) >= 7 * ROUNDS + 2
    assert acknowledged <= stored

    recalled = replies[AGENTS[0]][3]
    receipt, export = tmp_path / "receipt", tmp_path / "export"
    process("receipt", recalled["entry"], "-o", receipt)
    process("export", export)
    status = answer("status")
    assert answer("audit")["size"] == status["size"]
    for memory_id, _, _ in stored:
        assert Path(f".memvouch/memory/{memory_id}.md").is_file()

    desk, empty_home = tmp_path_factory.mktemp("desk"), tmp_path_factory.mktemp("empty")
    stranger = partial(process, "--json", cwd=desk, MEMVOUCH_HOME=empty_home)
    [proved] = stranger("verify", receipt, "--trust", trust).json["entries"]
    assert proved["author"] == AGENTS[0]
    texts = [memory["content"]["text"] for memory in proved["memories"]]
    assert texts == [memory["text"] for memory in recalled["memories"]] != []
    assert stranger("audit", export, "--trust", trust).json["size"] == status["size"]

    for kind in ("checkpoint", "tile/0/**/*", "tile/entries/**/*", "blobs/**/*"):
        file = next(path for path in export.glob(kind) if path.is_file())
        intact = file.read_bytes()
        changed = bytearray(intact)
        changed[len(changed) // 2] ^= 1
        file.write_bytes(changed)
        error = stranger("audit", export, "--trust", trust, status=1).json["error"]
        assert error["code"] in ("tampered", "malformed"), kind
        file.write_bytes(intact)
    assert list(empty_home.iterdir()) == []

    # Last, since it is skipped where there is no Go.
    assert outside.confirm(export, status["log_key"], receipt) == status["size"]
