"""`sync`."""

from collections.abc import Iterator

import click

from memvouch import Conflict, Malformed, MemvouchError
from memvouch.sync.results import Synced, SyncedFile
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import (
    Line,
    bad,
    counted,
    diff_lines,
    faint,
    good,
    in_entry,
    named,
    strong,
    wary,
)


@command("memvouch sync", "memvouch sync --apply")
@click.option("--apply", is_flag=True, help="Sign the edits, and do not just show them.")
@click.option("--forget-missing", is_flag=True, help="Forget the memories of files that are gone.")
def sync(call: Call, **options: bool) -> Reply:
    """Show the edits made to the Markdown files, or sign them.

    Each file goes in whole, under the same policy and scanner as any write. One that cannot is
    listed with its cause, is left as it is and makes the exit code 1, while the rest go in.
    """
    with call.terminal.progress("Syncing") as progress:
        synced = call.client.sync(**options, progress=progress)
    return Reply(synced, _report(synced), _failure(synced))


def _failure(synced: Synced) -> MemvouchError | None:
    if not (refused := synced.refused):
        return None
    family = Conflict if all(file.state == "conflicting" for file in refused) else Malformed
    rest = " The other files were not held up." if synced.applied else ""
    return family(
        f"{counted(len(refused), 'file')} cannot be signed.",
        f"Mend what is refused or conflicting, then sync again.{rest}",
    )


def _report(synced: Synced) -> Iterator[Line]:
    for file in synced.files:
        yield _heading(file, synced.applied)
        for edit in file.edits:
            yield ["  ", named(edit.id), f" {edit.action}"]
            if file.state == "conflicting" or not synced.applied:
                yield from diff_lines(edit.diff, "    ")
    if not synced.files:
        yield f"The files in {synced.path} agree with the ledger."
    elif not synced.applied and any(f.state in ("edited", "new", "missing") for f in synced.files):
        yield ""
        yield "Nothing has been changed. To go ahead, add --apply."
        if any(file.state == "missing" for file in synced.files):
            yield "That writes missing files again. If they were deleted, add --forget-missing."


def _heading(file: SyncedFile, applied: bool) -> Line:
    path = strong(file.path)
    if file.cause:
        word = "Conflict in " if file.state == "conflicting" else "Refused "
        return [bad(word), path, f": {file.cause}", faint(file.hint and f" {file.hint}")]
    if file.state == "waiting":
        return [wary("Waiting for review: "), path, faint(f" (proposal {file.entry})")]
    if file.state == "missing":
        return [good("Wrote again "), path] if applied else [wary("Missing "), path]
    if applied:
        return [good("Signed "), path, in_entry(file.entry)]
    return [f"{file.state.capitalize()} ", path, wary(" (will need review)" * file.review)]
