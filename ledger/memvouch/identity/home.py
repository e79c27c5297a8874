"""The user's memvouch folder, and what is where inside it."""

import os
from hashlib import sha256
from pathlib import Path

from memvouch.system.files import expand


class Home:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        folder = folder or os.environ.get("MEMVOUCH_HOME")
        if not folder:
            from platformdirs import user_config_dir

            folder = user_config_dir("memvouch", appauthor=False)
        self.folder = expand(folder).absolute()
        self.own_ledger = self.folder / "ledger"
        self.settings = self.folder / "config.toml"
        self.pins = self.folder / "pins"
        self.challenges = self.folder / "challenges"
        mounted = os.environ.get("MEMVOUCH_SECRETS")
        self.secrets = expand(mounted) if mounted else None  # keys and a pin, only ever read

    def keys(self, ledger: str) -> Path:
        return self.folder / "keys" / ledger

    def pin(self, location: Path) -> Path:
        return self.pins / sha256(os.fsencode(location)).hexdigest()[:32]

    def mirror(self, url: str) -> Path:
        return self.folder / "mirrors" / sha256(url.encode()).hexdigest()[:32]
