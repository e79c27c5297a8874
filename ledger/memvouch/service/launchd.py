"""macOS: a launchd agent."""

import os
import plistlib
import re
import time
from pathlib import Path

from memvouch.service.jobs import Job, Scheduler, State

_EXIT_SECONDS = 20  # launchd then kills the process
_POLLS_A_SECOND = 5


class Launchd(Scheduler):
    name = "launchd"
    program = ("launchctl",)

    def file(self, name: str) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"

    def definition(self, job: Job) -> bytes:
        return plistlib.dumps(
            {
                "Label": job.name,
                "ProgramArguments": job.command,
                "EnvironmentVariables": job.environment,
                "RunAtLoad": True,
                "KeepAlive": True,
                "ExitTimeOut": _EXIT_SECONDS,
                "StandardOutPath": self.log(job.name),
                "StandardErrorPath": self.log(job.name),
            }
        )

    def start(self, name: str) -> None:
        self.stop(name)
        self.tell("enable", _target(name))
        self.tell("bootstrap", _domain(), str(self.file(name)))

    def stop(self, name: str) -> None:
        """`bootout` may return before the job has gone, and until then it cannot be loaded anew."""
        if self.ask("print", _target(name)) is None:
            return
        self.ask("bootout", _target(name))
        for _ in range((_EXIT_SECONDS + 1) * _POLLS_A_SECOND):
            if self.ask("print", _target(name)) is None:
                return
            time.sleep(1 / _POLLS_A_SECOND)
        self.tell("bootout", _target(name))

    def state(self, name: str) -> State:
        found = re.search(r"(?m)^\s*state = (.+)", self.ask("print", _target(name)) or "")
        detail = found[1].strip() if found else "not loaded"
        return State(detail == "running", detail)


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _target(name: str) -> str:
    return f"{_domain()}/{name}"
