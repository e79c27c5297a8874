"""`demo`: the whole idea in one screen, on a real ledger that is then thrown away."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

import memvouch
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import Line, bad, entries, faint, good, named, strong
from memvouch_verifier import Proved

_FACT = "Deploys freeze on Fridays after 15:00."
_QUESTION = "when can we deploy?"
_PLAN = "Ship the release on Thursday."
_TRUE, _FORGED = "15:00", "19:00"


class _Story(Struct, frozen=True):
    """What happened. The telling takes every result from here."""

    recalled: memvouch.Memory
    read: int
    plan: int
    proved: Proved
    audited: int
    caught_in_receipt: str
    caught_in_export: str


@command("memvouch demo")
def demo(call: Call) -> Reply:
    """See agents share memory, prove a read, and catch a forgery.

    It needs no set-up and leaves nothing behind.
    """
    with TemporaryDirectory(prefix="memvouch-demo-") as folder:
        story = _play(Path(folder))
    return Reply(story, _tell(story))


def _play(folder: Path) -> _Story:
    home, export = folder / "home", folder / "export"
    created = memvouch.init(folder / "ledger", agent="scout", no_passphrase=True, home=home)
    act = partial(memvouch.open, created.path, run="demo", home=home)
    with act(agent="scout") as scout:
        scout.agents.add("planner")
        scout.remember(_FACT, id="facts/deploy-window")
        scout.remember("The staging database is rebuilt every night.", id="facts/staging")
    with act(agent="planner") as planner:
        found = planner.recall(_QUESTION, k=1)
        assert found.entry is not None
        plan = planner.remember(_PLAN, id="facts/release-plan", based_on=[found])
        receipt = bytes(planner.receipt(found.entry, query=_QUESTION))
        planner.export(export)

    verify = partial(memvouch.verify, trust=created.ledger)
    audit = partial(memvouch.audit, export, trust=created.ledger, home=folder / "stranger")
    proved, audited = verify(receipt), audit()
    [texts] = (path for path in (export / "blobs").rglob("*") if path.is_file())
    texts.write_bytes(_forged(texts.read_bytes()))
    return _Story(
        recalled=found.memories[0],
        read=found.entry,
        plan=plan.entry,
        proved=proved,
        audited=audited.size,
        caught_in_receipt=_caught(lambda: verify(_forged(receipt))),
        caught_in_export=_caught(audit),
    )


def _forged(data: bytes) -> bytes:
    return data.replace(_TRUE.encode(), _FORGED.encode(), 1)


def _caught(check: Callable[[], object]) -> str:
    try:
        check()
    except memvouch.Tampered as error:
        return error.message
    raise AssertionError("the forgery was not caught")


def _tell(story: _Story) -> Iterator[Line]:
    fact, [read] = story.recalled, story.proved.entries
    [seen] = read.memories
    yield strong("1. Two agents share one memory. Each read and write is signed into a log.")
    yield _step(fact.version, fact.author, "remembers", fact.text)
    yield _step(story.read, read.author, "recalls", f'"{read.query}"')
    yield [" " * 31, faint("and gets "), named(fact.id)]
    yield _step(story.plan, read.author, "remembers", f"{_PLAN} (based on {story.read})")
    yield ""
    yield strong("2. The planner proves what it was told. A stranger needs only the ledger's id.")
    yield [good("   receipt valid  "), f"{read.author} read what {seen.author} wrote:"]
    yield [" " * 18, seen.content.text if seen.content else ""]
    yield [good("   audit passed   "), f"all {entries(story.audited)} are signed, whole and legal"]
    yield ""
    yield strong(f"3. Someone changes one byte, so that {_TRUE} reads {_FORGED}.")
    yield [bad("   receipt fails  "), story.caught_in_receipt]
    yield [bad("   audit fails    "), story.caught_in_export]
    yield ""
    yield "That ledger is now deleted. Start your own with: memvouch init"


def _step(entry: int, agent: str, verb: str, what: str) -> Line:
    return [faint(f"   entry {entry}  "), strong(f"{agent:<9}"), f"{verb:<10}", what]
