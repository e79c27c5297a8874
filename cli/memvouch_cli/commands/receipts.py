"""`receipt`, `verify` and `challenge`."""

import textwrap
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain
from pathlib import Path

import click
from msgspec.structs import asdict

import memvouch
from memvouch.system.files import reporting
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, Group, command, duration
from memvouch_cli.lines import Line, entries, faint, good, lines_of, memories, named, strong, wary
from memvouch_cli.spaces import privacy
from memvouch_verifier.receipts import Proved, ProvedEntry, ProvedMemory

_PROSE_WIDTH = 80


@command(
    "memvouch receipt 12 -o read.receipt",
    "memvouch receipt --run nightly -o run.receipt",
    'memvouch receipt 12 -o read.receipt --no-text --query "when can we deploy?"',
)
@click.argument("entry", type=int, metavar="[N]", required=False)
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="Where to write it.")
@click.option("--lineage", is_flag=True, help="Add the reads that the write rests on.")
@click.option("--no-text", is_flag=True, help="Withhold the ids and text of the memories.")
@click.option("--query", help="Disclose the words of your own recall, given again exactly.")
@click.option(
    "--disclose", multiple=True, metavar="ID", help="Disclose this private memory of yours."
)
def receipt(
    call: Call,
    entry: int | None,
    output: Path,
    lineage: bool,
    no_text: bool,
    query: str | None,
    disclose: tuple[str, ...],
) -> Reply:
    """Write proof of one entry, or of a whole --run, that anyone can check offline.

    Unless told otherwise, the file discloses the shared memories that the entry read or wrote, and
    no private one.
    """
    run = call.run_asked_about() if entry is None else None
    if entry is None and run is None:
        raise click.UsageError("Give an entry's number, or --run.")
    proof = call.client.receipt(
        entry, run=run, lineage=lineage, text=not no_text, query=query, disclose=disclose
    )
    with reporting("write the receipt"):
        output.write_bytes(bytes(proof))
    ledger = call.client.ledger_id
    what = entries(len(proof.subjects)) if entry is None or lineage else f"entry {entry}"
    return Reply(
        {
            "entry": entry,
            "entries": proof.subjects,
            "ledger": ledger,
            "path": str(output.absolute()),
        },
        [
            [good("Wrote "), f"a receipt for {what} to {output}"],
            f"Check it with: memvouch verify FILE --trust {ledger}",
        ],
    )


@command("memvouch verify read.receipt --trust $LEDGER_ID")
@click.argument("file", type=PATH)
@click.option(
    "--trust",
    required=True,
    metavar="LEDGER_ID",
    help="The ledger's id, from its operator and never from the receipt.",
)
@click.option(
    "--challenge", metavar="HEX", help="Demand a read that carries this challenge of yours."
)
def verify(call: Call, file: Path, trust: str, challenge: str | None) -> Reply:
    """Check a receipt, and say what it proves.

    This needs no ledger, no keys and no network.
    """
    proved = memvouch.verify(file, trust=trust)
    lines = _verdict(proved)
    if challenge is not None:
        memvouch.Challenges().spend(challenge, proved)
        lines = chain(
            lines, ["", good("It was read after you issued the challenge, which is now spent.")]
        )
    return Reply({"ok": True, **asdict(proved)}, lines)


challenge = Group("challenge", "Ask for proof that a read is fresh.")


@command("memvouch challenge new --expires 30m", within=challenge)
@click.option("--expires", type=duration, default="10m", metavar="TIME", help="Such as 10m or 1h.")
def new(call: Call, expires: timedelta) -> Reply:
    """Issue a challenge, to be answered once.

    The agent reads with --challenge and sends a receipt, which you check with `verify --challenge`.
    """
    issued = memvouch.Challenges().new(expires)
    return Reply(issued, [issued.challenge])


def _verdict(proved: Proved) -> Iterator[Line]:
    yield [good("The receipt is valid ", bold=True), f"for ledger {proved.ledger}."]
    yield ""
    yield strong("Proved")
    for entry in proved.entries:
        yield from _entry(entry)
    yield f"  All of this is unaltered, in a signed log of {entries(proved.size)}."
    yield faint(f"  Its origin, which names the era, is {proved.origin}")
    yield ""
    yield wary("Not proved", bold=True)
    for limit in proved.not_proved:
        yield from textwrap.wrap(
            limit, _PROSE_WIDTH, initial_indent="  - ", subsequent_indent="    "
        )


def _entry(entry: ProvedEntry) -> Iterator[Line]:
    found = sum(memory.status == "active" for memory in entry.memories)
    spaces = [f"the private space of {owner}" for owner in entry.erased_spaces]
    erased = [memories(len(entry.memories))] * bool(entry.memories) + spaces
    deeds = {
        "read": f"read {memories(found)}" if found else "looked, and found nothing",
        "write": f"changed {memories(len(entry.memories))}",
        "propose": f"proposed to change {memories(len(entry.memories))}",
        "reject": f"rejected proposal {entry.decides}",
        "erase": f"ordered the erasure of {' and '.join(erased)}",
        "grant": "gave a private space a new key, and said who shares it",
        "agent": "enrolled an agent, rotated its key or revoked it",
        "feedback": "voted on a memory, or took its vote back",
        "era": "began a new era",
        "policy": "set the policy",
        "genesis": "created the ledger",
    }
    deed = deeds.get(entry.kind, f"signed an event of the kind '{entry.kind}'")
    yield [f"  In entry {entry.entry}, ", strong(entry.author), f" {deed}."]
    if entry.kind == "write" and entry.decides is not None:
        yield f"    This approved proposal {entry.decides}."
    if entry.challenge is not None:
        yield f"    It carried the challenge {entry.challenge}."
    if entry.query is not None:
        yield f"    The query was: {entry.query}"
    for memory in entry.memories:
        yield from _memory(memory)
    if entry.based_on:
        yield f"    It declared this to rest on entry {', '.join(map(str, entry.based_on))}."
    if entry.enrolled_by != entry.author:
        yield f"  It was signed with the key that {entry.enrolled_by} enrolled for {entry.author}."


def _memory(memory: ProvedMemory) -> Iterator[Line]:
    private = privacy(memory.owner)
    if memory.version is None:
        yield [f"    The id that it asked for in {memory.folder}", private, " was absent."]
        return
    if memory.status == "erased":
        versions = f": every version up to that of entry {memory.version}"
        yield [f"    A memory in {memory.folder}", private, versions]
        return
    content = memory.content
    name = named(content.id) if content else f"A memory in {memory.folder}, not disclosed"
    verb = "written" if memory.status == "active" else memory.status
    yield ["    ", name, private, f", {verb} by {memory.author} in entry {memory.version}"]
    if content is not None:
        # Marked off, so that a memory's text cannot pass for part of the verdict.
        for line in [*filter(None, [content.title]), *lines_of(content.text)]:
            yield [faint("    | "), line]
