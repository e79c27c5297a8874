"""Bearer tokens. A token is the key to a box that holds its agent's seed, and is never kept."""

import os
import re
from contextlib import suppress
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from memvouch.identity.keyfiles import KeyFolder, holder
from memvouch.system.files import PRIVATE_FILE, replace_file, reporting, sync_folder
from memvouch_protocol.ids import AGENT
from memvouch_protocol.keys import Identity

_TOKEN = re.compile(rf"mvt_({AGENT})_([0-9a-f]{{64}})")


class TokenBoxes:
    """An agent has at most one token, so the log always says whose token it was."""

    def __init__(self, keys: KeyFolder) -> None:
        self._folder = keys.folder

    def _path(self, agent: str) -> Path:
        return self._folder / f"{holder(agent)}.token"

    def has(self, agent: str) -> bool:
        return self._path(agent).exists()

    def issue(self, agent: str, identity: Identity) -> str:
        secret = os.urandom(SecretBox.KEY_SIZE)
        with reporting("save the token's box"):
            replace_file(
                self._path(agent), [SecretBox(secret).encrypt(identity.seed)], PRIVATE_FILE
            )
        return f"mvt_{agent}_{secret.hex()}"

    def open(self, token: str) -> tuple[str, Identity] | None:
        """The file is read each time, so that a revocation takes effect at once."""
        if found := _TOKEN.fullmatch(token):
            with suppress(OSError, CryptoError):
                box = self._path(found[1]).read_bytes()
                return found[1], Identity(SecretBox(bytes.fromhex(found[2])).decrypt(box))
        return None

    def destroy(self, agent: str) -> None:
        with reporting("remove the token's box"):
            self._path(agent).unlink()
            sync_folder(self._folder)
