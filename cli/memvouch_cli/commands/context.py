"""`context` and `profile`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from memvouch import Malformed, NotFound
from memvouch.results import Context, DropReason, Unsaved
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, counted, faint, good, lines_of, named, table, wary
from memvouch_protocol.limits import MAX_AUDITED_BYTES
from memvouch_verifier.files import read_bounded

_WHY: dict[DropReason, str] = {
    "budget": "no room in the budget",
    "weak": "a weak match",
    "count": "enough matches were better",
    "expired": "past its folder's lifetime",
    "request": "its folder is given on request",
}

_budget = click.option("--budget", type=int, metavar="CHARS", help="How long it may be.")
_peek = click.option("--peek", is_flag=True, help="Leave no record of the read in the log.")


@command(
    "memvouch context",
    'memvouch context "release checklist" --budget 8000 --explain',
    "memvouch context --audit transcript.md --gate 0",
)
@click.argument("topic", nargs=-1, metavar="[TOPIC]")
@_budget
@click.option("--explain", is_flag=True, help="List what was left out, and why.")
@click.option("--subagent", is_flag=True, help="Give only core and conventions.")
@_peek
@click.option(
    "--audit",
    type=PATH,
    metavar="FILE",
    help="In place of a pack, list what this text says that memory does not. - is standard input.",
)
@click.option(
    "--gate",
    type=click.IntRange(0),
    metavar="N",
    help="With --audit, exit with 1 if more than N statements are missing.",
)
def context(
    call: Call, topic: tuple[str, ...], audit: Path | None, gate: int | None, **options: Any
) -> Reply:
    """Give an agent what it should know as it starts work."""
    if audit is None:
        if gate is not None:
            raise click.UsageError("--gate needs --audit FILE.")
        pack = call.client.context(" ".join(topic), **options)
        return Reply(pack, _pack(pack))
    if topic or options["budget"] is not None or options["explain"] or options["subagent"]:
        raise click.UsageError("--audit takes no topic, --budget, --explain or --subagent.")
    text = call.terminal.read_text(MAX_AUDITED_BYTES) if str(audit) == "-" else _read(audit)
    with call.terminal.progress("Comparing") as progress:
        found = call.client.unsaved(text, progress=progress)
    failure = NotFound(
        f"Memory lacks {counted(len(found.missing), 'statement')}, and the gate allows {gate}.",
        "`memvouch remember` those that matter.",
    )
    has_failed = gate is not None and len(found.missing) > gate
    return Reply(found, _unsaved(found), failure if has_failed else None)


def _read(path: Path) -> str:
    try:
        return read_bounded(path, MAX_AUDITED_BYTES).decode("utf-8-sig")
    except UnicodeError:
        raise Malformed(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


def _pack(pack: Context) -> Iterator[Line]:
    yield from lines_of(pack.text)
    if pack.dropped is None:
        return
    yield ""
    yield faint(f"{len(pack.text):,} of {pack.budget:,} characters; {len(pack.dropped)} left out.")
    if pack.dropped:
        yield from table(
            ["id", "section", "characters", "why"],
            ([named(one.id), one.section, str(one.chars), _WHY[one.why]] for one in pack.dropped),
        )


def _unsaved(found: Unsaved) -> Iterator[Line]:
    for one in found.missing:
        yield [faint(f"line {one.line}: "), one.text]
        if one.nearest:
            yield ["  ", wary("differs from ") if one.differs else "close to ", named(one.nearest)]
    verdict = f"{len(found.missing):,} not in memory." if found.missing else good("none missing.")
    yield [f"Checked {counted(found.statements, 'statement')}: ", verdict]


@command("memvouch profile", "memvouch profile ada --budget 4000")
@click.argument("owner", required=False)
@_budget
@_peek
def profile(call: Call, owner: str | None, **options: Any) -> Reply:
    """Gather what a person has written or said, word for word."""
    pack = call.client.profile(owner, **options)
    return Reply(pack, _pack(pack))
