"""Checks of the log itself, and of the pin."""

from collections.abc import Iterator
from contextlib import ExitStack

from memvouch.doctor.case import Case, Finding
from memvouch.handle import Handle
from memvouch.identity.pins import mounted_pin
from memvouch.log.checker import Restored
from memvouch.log.environment import DATA_FILE, Transaction
from memvouch.log.pack import PACK_FILE
from memvouch.log.store import REPLAY_HINT, Store, Tables, Tip
from memvouch.upkeep import audit_ledger
from memvouch_protocol.errors import MemvouchError, Tampered, Unavailable, UpgradeNeeded
from memvouch_verifier.follower import Progress


def open_and_audit(case: Case, opened: ExitStack, progress: Progress | None) -> Finding:
    """Gives the case its handle, if the log and the state are sound."""
    try:
        if case.location.server and not case.location.log.is_dir():
            Handle(case.location, case.home, None, "", None, pinned=False).close()
        opened.callback((store := Store.acquire(case.location.log)).release)
        case.was_erasing = _is_erasing(store.tip())  # opening a handle goes on with it
        handle = Handle(case.location, case.home, None, "", None, pinned=False)
        opened.callback(handle.close, refresh=False)
        size = audit_ledger(handle, None, None, progress).size
    except (Unavailable, UpgradeNeeded) as error:
        files = (case.location.log / name for name in (DATA_FILE, PACK_FILE))
        if case.location.server or all(file.exists() for file in files):
            return Finding("log-unavailable", "critical", f"{error.message} {error.hint}")
        return Finding("log-damaged", "critical", error.message, case.restoring())
    except MemvouchError as error:
        if error.hint == REPLAY_HINT:
            return Finding("state-differs", "critical", error.message, case.memvouch("replay"))
        return Finding("log-damaged", "critical", error.message, case.restoring())
    case.handle = handle
    message = f"All {size:,} entries pass the audit, and the state follows them."
    return Finding("log", "ok", message, value=size)


def pin(case: Case, handle: Handle) -> Iterator[Finding]:
    def accepting(ledger: str) -> str:
        return case.memvouch("pin", "accept", "--trust", ledger)

    try:
        own = case.pin.load()
    except Tampered as error:
        message = f"{error.message} Make sure that this is the ledger's id, then pin it anew."
        own = None
        yield Finding("pin-damaged", "critical", message, accepting(handle.ledger))
    else:
        if own is None:
            message = "The ledger has no pin here, so an older copy of it would go unnoticed."
            yield Finding("pin-missing", "note", message, case.memvouch("status"))
    log = handle.log()
    try:
        if own is not None:
            handle.checker.check_pin(own, log, log.keyring)
    except Restored as error:
        yield Finding("pin-restored", "critical", error.message, case.memvouch("pin", "accept"))
    except MemvouchError as error:
        # The id is the pin's, so that the command cannot accept a ledger that was swapped in.
        mend = case.restoring() or (accepting(own.ledger) if own else None)
        message = f"{error.message} Find out why before you go on."
        yield Finding("pin-refuses", "critical", message, mend)
    try:
        if mounted := mounted_pin(case.home):
            handle.checker.check_pin(mounted, log, log.keyring)
    except MemvouchError as error:
        message = f"{error.message} That is by the pin mounted at {case.home.secrets}."
        yield Finding("pin-mounted", "critical", message)


def erasure(case: Case, handle: Handle) -> Iterator[Finding]:
    if _is_erasing(handle.store.tip()):
        message = (
            "Erased text is still on the disk. Once the ledger's folder can be written, and no "
            "other program holds its index, opening the ledger finishes the erasure."
        )
        yield Finding("erasure-unfinished", "critical", message, case.memvouch("status"))
    elif case.was_erasing:
        yield Finding("erasure-finished", "note", "An interrupted erasure has now been finished.")


def set_aside(case: Case, handle: Handle) -> Iterator[Finding]:
    def measure(transaction: Transaction) -> int:
        tip = Tables(transaction.get).tip()
        past_the_end = handle.store.pack.length(tip.pack_length) - tip.pack_length
        return past_the_end + sum(length for _, length in tip.set_aside)

    # Under the write lock, since a writer's bytes reach the pack before their entry does.
    environment = handle.store.environment
    if count := (environment.read if handle.read_only else environment.write)(measure):
        message = (
            f"{count:,} bytes of {PACK_FILE} belong to no entry: a write was cut short, or an "
            "older database file was put back. They are never served, and the next erasure "
            "clears them."
        )
        yield Finding("set-aside-bytes", "note", message, value=count)


def _is_erasing(tip: Tip) -> bool:
    return bool(tip.to_zero or tip.to_scrub)
