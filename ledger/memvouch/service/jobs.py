"""A job, and what each platform's scheduler does with one. Nothing here knows of ledgers."""

import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from memvouch_protocol.errors import Unavailable

_PATIENCE_SECONDS = 120  # systemd gives a process 90 to stop


class Job(Struct, frozen=True):
    """A Python module that runs as the user from when they log in, and again if it ends."""

    name: str  # of a-z, 0-9 and -
    python: str
    module: str
    arguments: tuple[str, ...]
    environment: dict[str, str]

    @property
    def command(self) -> list[str]:
        # Without -P, Python would import from whatever folder the job starts in.
        return [self.python, "-P", "-m", self.module, *self.arguments]


class State(Struct, frozen=True):
    running: bool
    detail: str  # in the scheduler's words


class Scheduler(ABC):
    name: ClassVar[str]
    program: ClassVar[tuple[str, ...]]

    def __init__(self, folder: Path) -> None:
        self.folder = folder  # memvouch's own, for records and logs

    def record(self, name: str) -> Path:
        """The job as JSON."""
        return self.folder / f"{name}.json"

    def log(self, name: str) -> str:
        """The file that has the job's output, or the command that shows it."""
        return str(self.folder / f"{name}.log")

    @abstractmethod
    def file(self, name: str) -> Path:
        """Where the definition goes."""

    @abstractmethod
    def definition(self, job: Job) -> bytes: ...

    @abstractmethod
    def start(self, name: str) -> None:
        """Take up the definition and run it now, in place of any earlier one."""

    @abstractmethod
    def stop(self, name: str) -> None:
        """End the job and forget it. One that is not known is no error."""

    @abstractmethod
    def state(self, name: str) -> State: ...

    def ask(self, *arguments: str) -> str | None:
        """What the scheduler's program printed, or None if it said no."""
        done = self._run(arguments)
        return None if done.returncode else done.stdout

    def tell(self, *arguments: str) -> str:
        done = self._run(arguments)
        if done.returncode:
            complaint = " ".join((done.stderr or done.stdout).split())[:300].rstrip(".")
            raise Unavailable(
                f"`{' '.join([*self.program, *arguments])}` failed: {complaint}.",
                f"Check that {self.name} runs for your account. In a container it seldom does.",
            )
        return done.stdout

    def _run(self, arguments: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [*self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=_PATIENCE_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(
                f"Cannot run {self.program[0]}: {getattr(error, 'strerror', 'it did not answer')}.",
                f"Without {self.name}, have a supervisor of your own run the command.",
            ) from None
