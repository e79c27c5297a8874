"""`import` and `dump`."""

from collections.abc import Iterator
from pathlib import Path

import click

from memvouch import Malformed
from memvouch.results import Imported
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, bad, counted, faint, good, memories, wary
from memvouch_cli.spaces import private_option

_SKIPPED_SHOWN = 5


@command("memvouch import AGENTS.md docs/decisions", "memvouch import notes.jsonl --into facts")
@click.argument("paths", type=PATH, nargs=-1, required=True, metavar="PATH...")
@click.option("--into", metavar="FOLDER", help="Put everything under this folder.")
@private_option
def import_(call: Call, paths: tuple[Path, ...], into: str | None, private: bool | None) -> Reply:
    """Take in Markdown files, folders of them, and JSON lines.

    Each line of a .jsonl file is an object with an id and a text. What cannot be taken is listed
    with its cause and makes the exit code 1, while the rest goes in. Importing the same files
    again changes nothing.
    """
    with call.terminal.progress("Importing") as progress:
        imported = call.client.import_files(*paths, into=into, private=private, progress=progress)
        call.close()  # writing the Markdown files is much of the work, so the bar stays for it
    refusal = Malformed(
        f"{counted(len(imported.refused), 'file or line', 'files or lines')} could not be taken.",
        "Mend what is listed, then import again. Whatever is not listed went in.",
    )
    return Reply(imported, _report(imported), refusal if imported.refused else None)


@command("memvouch dump memories.jsonl")
@click.argument("file", type=PATH)
def dump(call: Call, file: Path) -> Reply:
    """Write shared memory as JSON lines that `import` reads back.

    The file must be new. It holds no history, no signatures and no private memory.
    """
    dumped = call.client.dump(file)
    lines: list[Line] = [[good("Dumped "), f"{memories(dumped.memories)} to {dumped.path}."]]
    lines += [[wary("Withheld "), name] for name in dumped.withheld]
    return Reply(dumped, lines)


def _report(imported: Imported) -> Iterator[Line]:
    for refused in imported.refused:
        cause = f"{refused.path}: {refused.cause.removesuffix('.')}."
        yield [bad("Refused "), cause, faint(refused.hint and f" {refused.hint}")]
    if skipped := imported.skipped:
        names = ", ".join(skipped[:_SKIPPED_SHOWN]) + ", ..." * (len(skipped) > _SKIPPED_SHOWN)
        yield faint(f"Skipped {counted(len(skipped), 'file')} of another kind: {names}")
    yield [good("Imported "), f"{memories(imported.written)}; {imported.unchanged:,} unchanged."]
    if imported.proposed:
        waiting = f"{memories(imported.proposed)} in {counted(len(imported.proposals), 'proposal')}"
        yield [wary("Waiting for review: "), f"{waiting}. Run `memvouch review --agent operator`."]
