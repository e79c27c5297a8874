"""Making a project use a server's ledger."""

import os

import msgspec
from msgspec import Struct

from memvouch.admin.agents import make_key
from memvouch.git.ignore import write_ignore_rules
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import KeyFolder, holder, unlock
from memvouch.identity.names import agent_name
from memvouch.identity.recovery import spell_public_key
from memvouch.location import POINTER_FILE, Pointer, checked_url, place_for, read_pointer
from memvouch.policy.default import default_policy
from memvouch.system.files import create_file, make_folder, reporting
from memvouch_protocol.errors import Conflict, Malformed
from memvouch_verifier.trust import parse_ledger_id


class Joined(Struct, frozen=True):
    url: str
    ledger: str
    agent: str
    public_key: str  # for the operator to enrol
    pointer: str  # the file to commit


def join(
    url: str | None = None,
    *,
    agent: str,
    trust: str | None = None,
    project: str | os.PathLike[str] | None = None,
    home: str | os.PathLike[str] | None = None,
) -> Joined:
    """Point a project at a server, and make an agent's key. No secret moves, and nothing is sent.

    In a clone that has the pointer already, the URL and the ledger's id are not needed.
    """
    location, name = place_for(project), agent_name(agent)
    file, pointer = location.folder / POINTER_FILE, read_pointer(location.folder)
    if location.log.exists():
        raise Conflict(f"{location.folder} has a ledger of its own.", "Join in another folder.")
    if pointer is not None:
        url, trust = url or pointer.url, trust or pointer.ledger
    if not (url and trust):
        raise Malformed(
            "Joining needs the server's URL and the ledger's id.",
            "`memvouch serve` prints the whole command. Get it from the operator.",
        )
    wanted = Pointer(checked_url(url), parse_ledger_id(trust))
    if pointer not in (None, wanted):
        raise Conflict(f"{file} points at another server or ledger.", "Edit it, or remove it.")
    if held := KeyFolder(Home(home), wanted.ledger).every(holder(name)):
        public_key = spell_public_key(unlock(held[0])[0].public())
    else:
        public_key = make_key(name, trust=wanted.ledger, home=home).public_key
    if pointer is None:
        with reporting("write the pointer"):
            make_folder(location.folder)
            write_ignore_rules(location, default_policy(), allow_more=True)
            create_file(file, msgspec.json.format(msgspec.json.encode(wanted)) + b"\n")
    return Joined(wanted.url, wanted.ledger, name, public_key, str(file))
