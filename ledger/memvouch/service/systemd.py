"""Linux: a systemd user unit."""

import os
from pathlib import Path

from memvouch.service.jobs import Job, Scheduler, State

_UNIT = """\
# Written by memvouch, and replaced by it. Put your own settings in a drop-in.
[Unit]
Description={name}
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={command}
Environment={environment}
Restart=always
RestartSec=5

[Install]
WantedBy=default.target
"""


class Systemd(Scheduler):
    name = "systemd"
    program = ("systemctl", "--user")

    def file(self, name: str) -> Path:
        config = Path(os.environ.get("XDG_CONFIG_HOME", ""))
        config = config if config.is_absolute() else Path.home() / ".config"
        return config / "systemd" / "user" / f"{name}.service"

    def log(self, name: str) -> str:
        return f"journalctl --user --unit {name}"

    def definition(self, job: Job) -> bytes:
        # Variables are filled in everywhere on the line but in the program's path.
        program, *arguments = job.command
        words = [program, *(word.replace("$", "$$") for word in arguments)]
        return _UNIT.format(
            name=job.name,
            command=" ".join(map(_quoted, words)),
            environment=" ".join(_quoted(f"{k}={v}") for k, v in job.environment.items()),
        ).encode()

    def start(self, name: str) -> None:
        self.tell("daemon-reload")
        self.tell("enable", f"{name}.service")
        self.tell("restart", f"{name}.service")

    def stop(self, name: str) -> None:
        if self._properties(name).get("LoadState") != "not-found":
            self.tell("disable", "--now", f"{name}.service")

    def state(self, name: str) -> State:
        found = self._properties(name)
        active, phase = found.get("ActiveState", "unknown"), found.get("SubState", "unknown")
        return State(phase == "running", f"{active} ({phase})")

    def _properties(self, name: str) -> dict[str, str]:
        shown = self.tell("show", "--property=LoadState,ActiveState,SubState", f"{name}.service")
        return dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
