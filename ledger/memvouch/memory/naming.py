"""From what a person types to a memory's id, key and place."""

import re
import unicodedata
from hashlib import sha256
from typing import NamedTuple

from memvouch.identity.sealing import SpaceKeys
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import Place
from memvouch_protocol.ids import FOLDER, fold, folder_of, private_slot, shared_slot

DEFAULT_FOLDER = "facts"
_FOLDER = re.compile(FOLDER)


class Named(NamedTuple):
    id: str
    key: str
    place: Place
    address: bytes
    space: SpaceKeys | None = None

    def within(self, space: SpaceKeys | None, ledger: str) -> "Named":
        """The same id in a private space, or with None in the shared one."""
        if space is None:
            place = Place(self.place.folder, shared_slot(ledger, self.key))
        else:
            place = Place(self.place.folder, private_slot(space.naming, self.key), space.owner)
        return Named(self.id, self.key, place, place.address(), space)


def name(ledger: str, typed: str, folder: str | None = None) -> Named:
    """A single word that cannot be a folder's name is taken to be in the default folder."""
    if not isinstance(typed, str):
        raise Malformed(f"An id must be a string, not {type(typed).__name__}.")
    memory_id = unicodedata.normalize("NFC", typed.strip())
    if folder is not None:
        if not is_within(fold(memory_id), scope_of(folder)):
            memory_id = f"{folder.strip().strip('/')}/{memory_id}"
    elif "/" not in memory_id and not _FOLDER.fullmatch(fold(memory_id).partition("#")[0]):
        memory_id = f"{DEFAULT_FOLDER}/{memory_id}"
    key = fold(memory_id)
    place = Place(folder_of(key), shared_slot(ledger, key))
    return Named(memory_id, key, place, place.address())


def scope_of(folder: str) -> str:
    """The key of a folder, or of anything deeper that other ids begin with."""
    scope = fold(folder).strip("/")
    folder_of(scope)
    return scope


def is_within(key: str, scope: str) -> bool:
    return key == scope or key.startswith((f"{scope}/", f"{scope}#"))


def sentence(text: str) -> str:
    """What is left to compare when two runs capture the same sentence."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def automatic_name(text: str, title: str = "") -> str:
    """The last part of an id that nobody chose. The same sentence always gets the same one."""
    from memvouch.pages.slugs import slug

    said = sentence(text) or title
    return f"{slug(said[:200], 40)}-{sha256(said.encode()).hexdigest()[:6]}"
