"""Running the checks. To add one, write a function and give it a row below."""

import os
from collections.abc import Iterator
from contextlib import ExitStack

from msgspec import Struct

from memvouch.doctor import copies, keys, log, measures, tools, views
from memvouch.doctor.case import Case, Check, Finding, OpenCheck
from memvouch.identity.home import Home
from memvouch.location import locate
from memvouch.system.files import reporting
from memvouch_protocol.errors import MemvouchError
from memvouch_verifier.follower import Progress

StrPath = str | os.PathLike[str]

# A check yields its faults. If it yields nothing, it is reported as ok in the words given here.
_OF_A_SOUND_LOG: list[tuple[str, OpenCheck, str]] = [
    ("pin", log.pin, "The ledger extends all that you have seen of it."),
    ("erasure", log.erasure, "No erasure is unfinished."),
    ("set-aside", log.set_aside, "Every stored byte belongs to an entry."),
    ("index", views.index, "The index follows the log."),
    ("files", views.files, "The Markdown files follow the log."),
    ("keys", keys.key_files, "The key files are there, and sound."),
    ("key-modes", keys.modes, "No key file's mode lets others in."),
    ("spaces", keys.spaces, "No private space is wrapped to a retired key."),
    ("tools", tools.registrations, "No coding assistant is set up wrongly."),
    ("backups", copies.backups, ""),
    ("cold-start", measures.cold_start, ""),
]
_OF_ANY_FOLDER: list[tuple[str, Check, str]] = [
    ("restores", copies.restores, "No restore has left anything behind."),
    ("size", measures.size, ""),
]


class Diagnosis(Struct, frozen=True):
    ok: bool  # no finding is critical
    path: str
    findings: list[Finding]
    skipped: list[str]  # checks that need a sound log


def diagnose(
    ledger: StrPath | None = None, *, home: StrPath | None = None, progress: Progress | None = None
) -> Diagnosis:
    """Check a ledger, even one that does not open. No entry is written, and no pin moves."""
    own_home = Home(home)
    case = Case(locate(ledger, own_home), own_home, named=ledger is not None)
    with ExitStack() as opened:
        findings, skipped = [log.open_and_audit(case, opened, progress)], []
        for name, check, well in _OF_A_SOUND_LOG:
            if case.handle is None:
                skipped.append(name)
            else:
                findings += _outcome(name, check(case, case.handle), well)
    for name, folder_check, well in _OF_ANY_FOLDER:
        findings += _outcome(name, folder_check(case), well)
    ok = all(finding.severity != "critical" for finding in findings)
    return Diagnosis(ok, str(case.location.folder), findings, skipped)


def _outcome(name: str, check: Iterator[Finding], well: str) -> list[Finding]:
    """A check that cannot finish has not passed, and must not stop the others."""
    found: list[Finding] = []
    try:
        with reporting(f"check {name}"):
            found.extend(check)
    except MemvouchError as error:
        found.append(Finding(f"{name}-unchecked", "critical", f"{error.message} {error.hint}"))
    return found or [Finding(name, "ok", well)]
