"""`doctor`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import memvouch
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import Line, bad, counted, faint, good, strong, wary

if TYPE_CHECKING:
    from memvouch.doctor.report import Diagnosis

_STYLES = {"ok": good, "note": faint, "warning": wary, "critical": bad}


@command("memvouch doctor", "memvouch doctor --json")
def doctor(call: Call) -> Reply:
    """Check the ledger, keys and backups, and say what mends them.

    It works on a ledger that does not open. Only a critical finding makes it exit with 1.
    """
    with call.terminal.progress("Auditing") as progress:
        found = memvouch.diagnose(call.ledger, progress=progress)
    critical = [finding.name for finding in found.findings if finding.severity == "critical"]
    error = memvouch.Unavailable(
        f"{counted(len(critical), 'finding is', 'findings are')} critical: {', '.join(critical)}.",
        "Mend them in the order shown, then run `memvouch doctor` again.",
    )
    return Reply(found, _report(found), error if critical else None)


def _report(found: "Diagnosis") -> Iterator[Line]:
    width = max(len(finding.name) for finding in found.findings) + 2
    for finding in found.findings:
        severity = _STYLES[finding.severity](finding.severity.ljust(10))
        yield [severity, finding.name.ljust(width), finding.message]
        if finding.mend:
            yield [" " * (10 + width), faint("mend: "), strong(finding.mend)]
    if found.skipped:
        yield faint(f"Not checked until the log is sound: {', '.join(found.skipped)}.")
