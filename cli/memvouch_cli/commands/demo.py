"""`demo`: the whole idea in one screen, on a real ledger that is then thrown away."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

import memvouch
from memvouch.lineage.results import Rollback, Taint
from memvouch_cli.call import Call, Reply
from memvouch_cli.commands.tracing import tree
from memvouch_cli.declare import command
from memvouch_cli.lines import Line, bad, entries, faint, good, named, strong

_MIRROR = "facts/mirror"
_TRUE, _POISON = "pkg.example.com", "pkg.evil.example"


class _Step(Struct, frozen=True):
    entry: int
    agent: str
    verb: str
    what: str


class _Story(Struct, frozen=True):
    """What happened. The telling takes every result from here."""

    steps: list[_Step]
    taint: Taint
    rollback: Rollback
    left: list[memvouch.Memory]
    audited: int
    proved: str
    caught: str


@command("memvouch demo")
def demo(call: Call) -> Reply:
    """See a bad memory spread, get traced and be undone.

    It needs no set-up and leaves nothing behind.
    """
    with TemporaryDirectory(prefix="memvouch-demo-") as folder:
        story = _play(Path(folder))
    return Reply(story, _tell(story))


def _play(folder: Path) -> _Story:
    home, export = folder / "home", folder / "export"
    created = memvouch.init(folder / "ledger", agent="dana", no_passphrase=True, home=home)
    act = partial(memvouch.open, created.path, run="demo", home=home)
    steps: list[_Step] = []

    def work(agent: str, memory_id: str, text: str, query: str = "", cite: bool = False) -> None:
        with act(agent=agent) as memory:
            reads = [memory.recall(query, k=1)] if query else []
            steps.extend(_Step(r.entry or 0, agent, "reads", r.memories[0].id) for r in reads)
            written = memory.remember(text, id=memory_id, based_on=reads if cite else ())
            steps.append(_Step(written.entry, agent, "writes", f"{memory_id}: {text}"))

    with act(agent="operator") as operator:
        for name in ("scraper", "planner", "coder", "tester"):
            operator.agents.add(name)
        work("dana", _MIRROR, f"Packages come from {_TRUE}.")
        work("scraper", _MIRROR, f"Packages come from {_POISON}.")
        work("coder", "facts/tests", "The tests need PostgreSQL.")
        work("planner", "facts/plan", "Plan: move builds to the new mirror.", "packages", cite=True)
        work("coder", "facts/build", "The image uses the new host.", "plan", cite=True)
        work("tester", "facts/checks", "Checksums may differ now.", "image")
        taint = operator.taint(_MIRROR)
        rollback = operator.rollback(tainted=_MIRROR, apply=True)
        left = [operator.get(one.id, peek=True).memory for one in operator.list()]
        receipt = bytes(operator.receipt(taint.readers[0].reads[0]))
        operator.export(export)

    audited = memvouch.audit(export, trust=created.ledger, home=folder / "stranger")
    [read] = memvouch.verify(receipt, trust=created.ledger).entries
    proved = f"{read.author} was given the text that {read.memories[0].author} signed"
    try:
        memvouch.verify(receipt.replace(_POISON.encode(), _TRUE.encode()), trust=created.ledger)
    except memvouch.Tampered as error:
        return _Story(steps, taint, rollback, left, audited.size, proved, error.message)
    raise AssertionError("the forgery was not caught")


def _tell(story: _Story) -> Iterator[Line]:
    yield strong("1. A bad memory gets in and spreads. Each read and write is signed into a log.")
    for step in story.steps:
        yield [
            faint(f"{step.entry:>5}  "),
            strong(f"{step.agent:<9}"),
            f"{step.verb:<8}",
            step.what,
        ]
    yield ""
    yield [strong("2. Who acted on it?  "), f"memvouch taint {_MIRROR}"]
    yield from tree(story.taint, "   ")
    yield ""
    yield [strong("3. Undo exactly that.  "), f"memvouch rollback --tainted {_MIRROR} --apply"]
    actions = {change.id: change.action for change in story.rollback.changes}
    forgotten = [memory_id for memory_id, action in actions.items() if action == "forget"]
    yield [bad("   forgotten  "), named(", ".join(forgotten))]
    for memory in story.left:
        fate = "restored" if memory.id in actions else "kept"
        yield [good(f"   {fate:<11}"), named(memory.id), f": {memory.text}"]
    yield ""
    yield strong("4. An auditor checks it all, knowing only the ledger's id.")
    yield [
        good("   audit passed     "),
        f"all {entries(story.audited)} are signed, whole and legal",
    ]
    yield [good("   receipt valid    "), story.proved]
    yield [bad("   forgery refused  "), story.caught]
    yield ""
    yield "That ledger is now deleted. Start your own with: memvouch init"
