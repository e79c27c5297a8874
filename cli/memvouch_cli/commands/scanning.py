"""`scan`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memvouch import MemvouchError, Unavailable, Unsafe
from memvouch.scanner.findings import SEVERITIES, Severity
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, bad, counted, faint, good, memories, named, wary

if TYPE_CHECKING:
    from memvouch.memory.scanning import Scanned


@command("memvouch scan", "memvouch scan . --gate high")
@click.argument("paths", type=PATH, nargs=-1, metavar="[PATH]...")
@click.option(
    "--gate",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    metavar="SEVERITY",
    help=f"Exit with 1 at a finding this severe, or more: {', '.join(SEVERITIES)}.",
)
def scan(call: Call, paths: tuple[Path, ...], gate: Severity | None) -> Reply:
    """Look for secrets, personal data and planted instructions.

    It scans the memories that you can read, or else the files and folders given, which needs no
    ledger. Secrets are masked in what it prints. It is a heuristic: no finding is no guarantee.
    """
    from memvouch.memory.scanning import scan_paths

    with call.terminal.progress("Scanning") as progress:
        scanned = scan_paths(paths, progress) if paths else call.client.scan(progress=progress)
    what = counted(scanned.scanned, "file") if paths else memories(scanned.scanned)
    return Reply(scanned, _report(scanned, what), _failure(scanned, gate))


def _failure(scanned: "Scanned", gate: Severity | None) -> MemvouchError | None:
    if gate and (severe := sum(finding.reaches(gate) for finding in scanned.findings)):
        return Unsafe(
            f"{counted(severe, 'finding')} at or above {gate}.",
            "Remove what is listed, and replace any secret that was real.",
        )
    if scanned.unread:
        return Unavailable(
            f"{counted(len(scanned.unread), 'path')} could not be scanned.",
            "Mend what is listed, or give paths that leave it out.",
        )
    return None


def _report(scanned: "Scanned", what: str) -> Iterator[Line]:
    for found in scanned.findings:
        style = bad if found.reaches("high") else wary if found.reaches("medium") else faint
        yield [
            style(found.severity.ljust(9)),
            named(f"{found.path or found.id}:{found.line}"),
            "" if found.field == "text" else f" in the {found.field}",
            faint(f" (private to {found.owner})" if found.owner else ""),
            f"  {found.kind}/{found.rule}  ",
            faint(found.excerpt),
        ]
    for unread in scanned.unread:
        yield [bad("Not scanned "), f"{unread.path}: {unread.cause.removesuffix('.')}."]
    if skipped := len(scanned.skipped):
        yield faint(f"Skipped {counted(skipped, 'binary file or link', 'binary files or links')}.")
    total = len(scanned.findings)
    yield [f"Scanned {what}: ", f"{counted(total, 'finding')}." if total else good("no findings.")]
