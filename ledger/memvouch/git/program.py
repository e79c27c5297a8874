"""Running git itself, which only merging and setting it up need."""

import subprocess
from pathlib import Path

from memvouch_protocol.errors import Unavailable


def run_git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise Unavailable(
            f"Cannot run git: {error.strerror}.", "Install git, and put it on the PATH."
        ) from None


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(done.stderr.decode(errors="replace").split())[:300].rstrip(".")
