import subprocess
import sys

from support.forge import READ, story

AUDITOR = """
import sys
from pathlib import Path

sys.modules.update(dict.fromkeys(["memvouch", "memvouch_cli", "lmdb", "sqlite3"]))  # unimportable
from memvouch_verifier import audit, verify

print(verify(Path("receipt.json"), trust=sys.argv[1]).entries[0].author)
print(audit("export", trust=sys.argv[1]).size)
"""


def test_an_auditor_needs_neither_the_ledger_nor_a_database(tmp_path):
    forge = story()
    forge.export(tmp_path / "export")
    (tmp_path / "receipt.json").write_bytes(bytes(forge.receipt(READ)))
    command = [sys.executable, "-c", AUDITOR, forge.ledger]
    assert subprocess.check_output(command, cwd=tmp_path).split() == [b"bob", b"%d" % forge.size]
