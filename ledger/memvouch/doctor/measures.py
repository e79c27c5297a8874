"""How large the ledger is, and how soon a new process gets an answer from it."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from memvouch.doctor.case import Case, Finding
from memvouch.handle import Handle
from memvouch_protocol.limits import MIB

_SLOW_MS = 1000
_GIVE_UP_SECONDS = 120


def size(case: Case) -> Iterator[Finding]:
    total = 0
    for path in case.location.folder.rglob("*"):
        with suppress(FileNotFoundError):  # writers replace files meanwhile
            total += path.lstat().st_size if path.is_file() else 0
    yield Finding("size", "ok", f"The ledger's files take {total / MIB:,.1f} MiB.", value=total)


def cold_start(case: Case, handle: Handle) -> Iterator[Finding]:
    # With -P, no module is imported from the working folder.
    probe = [sys.executable, "-P", "-m", "memvouch.doctor.probe"]
    began = time.monotonic()
    try:
        subprocess.run(
            [*probe, case.location.named, case.home.folder],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIVE_UP_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
        cause = said.rpartition("\n")[2] or "It gave no answer."
        yield Finding("cold-start-failed", "warning", f"A new process cannot recall. {cause}")
        return
    taken = round(1000 * (time.monotonic() - began))
    message = f"A new process opens the ledger and recalls in {taken:,} ms."
    if taken < _SLOW_MS:
        yield Finding("cold-start", "ok", message, value=taken)
    else:
        yield Finding(
            "cold-start", "note", f"{message} An open client pays that once.", value=taken
        )
