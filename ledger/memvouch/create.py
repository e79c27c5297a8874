"""Creating a ledger."""

import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

from memvouch.git.ignore import write_ignore_rules
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import (
    LOG,
    KeyFolder,
    Passphrase,
    holder,
    new_identity,
    resolve_passphrase,
)
from memvouch.identity.names import agent_name
from memvouch.identity.pins import Pin, PinFile
from memvouch.identity.recovery import spell_recovery_key
from memvouch.location import Location, place_for, read_pointer
from memvouch.log.pack import PACK_FILE
from memvouch.log.sequencer import Sequencer
from memvouch.log.signing import Author, Statement
from memvouch.log.store import Store
from memvouch.notices import notify
from memvouch.policy.default import default_policy
from memvouch.results import Created
from memvouch.sync.results import SyncedFile
from memvouch.system.files import (
    PRIVATE_FILE,
    create_file,
    expand,
    make_folder,
    reporting,
    sync_folder,
)
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Conflict, MemvouchError
from memvouch_protocol.events import OPERATOR, Agent, Enrolment, Genesis, Seen
from memvouch_protocol.keys import Identity
from memvouch_protocol.merkle import EMPTY_ROOT


class Founded(Created, frozen=True):
    files: list[SyncedFile]  # the Markdown files that were there already, as in a clone


def init(
    ledger: str | os.PathLike[str] | None = None,
    *,
    agent: str = "me",
    passphrase: Passphrase = None,
    no_passphrase: bool = False,
    recovery_file: str | os.PathLike[str] | None = None,
    review: bool = True,
    home: str | os.PathLike[str] | None = None,
) -> Founded:
    """Create a ledger, with an operator and an everyday agent. Nothing is ever overwritten.

    The operator's key is locked with `passphrase`, unless `no_passphrase` is set. The recovery
    key is in the result, or else goes to a new `recovery_file`. Without `review`, no folder needs
    it. Markdown files that are there already, as in a clone, are signed in by the new operator.
    """
    location, own_home, name = place_for(ledger), Home(home), agent_name(agent)
    if name == OPERATOR:
        raise Conflict("The everyday agent cannot be the operator.", "Choose another name.")
    _refuse_existing(location)
    secret = None if no_passphrase else resolve_passphrase(passphrase)
    operator, everyday, log_key = new_identity(), new_identity(), new_identity()
    genesis = Genesis(log_key.sign_key, operator.public(), default_policy(review), os.urandom(32))
    author = Author(genesis.ledger_id(), OPERATOR, operator)
    keys = KeyFolder(own_home, author.ledger)
    recovery_key = spell_recovery_key(operator)
    staged = location.folder / f"log-{os.urandom(6).hex()}"

    # The keys come first and the log appears in one rename, so a crash leaves no half of a ledger.
    with reporting("create the ledger"), ExitStack() as undo:
        undo.callback(shutil.rmtree, keys.folder, ignore_errors=True)
        if recovery_file is not None:
            create_file(path := expand(recovery_file), f"{recovery_key}\n".encode(), PRIVATE_FILE)
            undo.callback(path.unlink)
        keys.save(holder(OPERATOR), operator, secret)
        keys.save(holder(name), everyday)
        keys.save(LOG, log_key)
        keys.set_everyday_agent(name)
        undo.callback(shutil.rmtree, staged, ignore_errors=True)
        enrol = Agent("add", name, Enrolment("agent", everyday.public()))
        seen = _write_log(staged, log_key, author, genesis, enrol)
        try:
            staged.rename(location.log)
        except OSError:
            _refuse_existing(location)
            raise
        undo.pop_all()
        sync_folder(location.folder)
    PinFile(own_home.pin(location.named)).reset(Pin(author.ledger, seen))
    has_files = location.pages.is_dir()
    finish_folder(location, own_home)
    files = _sign_files(location, own_home, operator) if has_files else []
    shown_key = None if recovery_file else recovery_key
    return Founded(author.ledger, str(location.folder), name, shown_key, files)


def finish_folder(location: Location, home: Home) -> None:
    """Put beside a new log what belongs there."""
    with closing(Handle(location, home, None, "", None)) as handle:
        write_ignore_rules(location, handle.store.state.policy(), allow_more=True)
        handle.catalog.clear()
        handle.files.refresh(everything=True)


def _sign_files(location: Location, home: Home, operator: Identity) -> list[SyncedFile]:
    from memvouch.sync.run import sync

    try:
        with closing(Handle(location, home, OPERATOR, "", None)) as handle:
            handle.act_as(OPERATOR, operator)
            return sync(handle, apply=True).files
    except MemvouchError as error:  # the ledger exists by now, so its recovery key must be shown
        notify(
            f"The Markdown files are not all signed. {error.message} {error.hint} "
            "Then run `memvouch sync --apply --agent operator`."
        )
        return []


def _refuse_existing(location: Location) -> None:
    if pointer := read_pointer(location.folder):
        raise Conflict(
            f"This project uses the ledger at {pointer.url}.",
            "To take part, run: memvouch join --agent NAME",
        )
    if location.log.exists():
        raise Conflict(
            f"There is already a ledger at {location.folder}.",
            "Use it as it is: `memvouch status` describes it.",
        )


def _write_log(
    folder: Path, log_key: Identity, operator: Author, genesis: Genesis, enrol: Agent
) -> Seen:
    make_folder(folder)
    create_file(folder / PACK_FILE, b"")
    store = Store(folder, create=True)
    try:
        sequencer = Sequencer(store, lambda _: log_key)
        sequencer.found(operator.sign(Seen(0, EMPTY_ROOT), [Statement(genesis)]))
        [outcome] = sequencer.submit([operator.sign(_seen(store), [Statement(enrol)])])
        if not isinstance(outcome, range):
            raise outcome
        sync_folder(folder)
        return _seen(store)
    finally:
        store.release()


def _seen(store: Store) -> Seen:
    checkpoint = claimed_checkpoint(store.tip().note)
    return Seen(checkpoint.size, checkpoint.root)
