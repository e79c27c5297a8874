"""A second opinion from code that shares nothing with ours: Go's sumdb/note and sumdb/tlog."""

import atexit
import os
import shutil
import subprocess
import tempfile
from base64 import b64encode
from functools import cache
from pathlib import Path

import pytest

from memvouch_protocol import merkle, tiles
from memvouch_verifier.sources import ExportFolder
from support.forge import Tree

GOPATH = Path("/usr/share/gocode")
SOURCE = Path(__file__).parent / "outside" / "main.go"


class Refuted(AssertionError):
    """Go disagrees. The message begins with what it was checking."""


@cache
def _program():
    if shutil.which("go") is None or not (GOPATH / "src/golang.org/x/mod/sumdb").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the outside check needs Debian's golang-go and golang-golang-x-mod-dev")
    folder = tempfile.mkdtemp(prefix="memvouch-outside-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    program = Path(folder) / "outside"
    offline = {"GO111MODULE": "off", "GOPATH": str(GOPATH), "GOPROXY": "off", "GOFLAGS": ""}
    subprocess.run(["go", "build", "-o", program, SOURCE], env=os.environ | offline, check=True)
    return program


def _run(*arguments):
    done = subprocess.run([_program(), *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refuted(done.stderr)
    return int(done.stdout)


def confirm_consistency(export_folder, verifier_key, old, proof):
    hashes = (b64encode(node).decode() for node in proof)
    _run(export_folder, verifier_key, "consistency", str(old), *hashes)


def confirm(export_folder, verifier_key, receipt_path=None):
    """The log's size, once Go has confirmed its checkpoint, entries, tiles and our proofs."""
    size = _run(export_folder, verifier_key, "export")
    source = ExportFolder(Path(export_folder))
    tree = Tree(entry for tile in tiles.tiles_of(0, size) for entry in source.entries(tile))
    for old in {1, size // 3 + 1, max(size - 1, 1)}:
        proof = merkle.consistency_proof(tree.node, old, size)
        confirm_consistency(export_folder, verifier_key, old, proof)
    if receipt_path is not None:
        _run(export_folder, verifier_key, "receipt", receipt_path)
    return size
