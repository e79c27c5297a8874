"""What a command is given, and what it gives back."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property

from msgspec import Struct

import memvouch
from memvouch_cli.lines import Line
from memvouch_cli.terminal import Terminal


class Call:
    """One start of the program: the options that every command has, and the ledger they name."""

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.ledger: str | None = None
        self.agent: str | None = None
        self.trust: str | None = None
        self.run: str | None = None  # as the option gave it
        self.passphrase_label = "Passphrase"
        self._opened = ExitStack()

    @cached_property
    def client(self) -> "memvouch.Client":
        """Opened on first use, so a command that needs no ledger runs without one."""
        client = memvouch.open(
            self.ledger,
            agent=self.agent,
            trust=self.trust,
            # One call is too short to be a run itself.
            run=os.environ.get("MEMVOUCH_RUN", "") if self.run is None else self.run,
            passphrase=self.terminal.passphrase_prompt(self.passphrase_label),
        )
        return self._opened.enter_context(client)

    def run_asked_about(self) -> str | None:
        """For a command where --run names the run to look at, and not the one to act in."""
        asked, self.run = self.run or None, None
        return asked

    def close(self) -> None:
        self._opened.close()


class Reply(Struct, frozen=True):
    """A result for programs, and the same for people.

    `data` is a struct or a dictionary. `lines` is read only without `--json`, and after the ledger
    is closed, so it is best a generator over the result. A command that fails raises; `error` is
    for one that has a result to show as well.
    """

    data: object = {}
    lines: Iterable[Line] = ()
    error: memvouch.MemvouchError | None = None
