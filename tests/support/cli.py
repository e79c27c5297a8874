"""Running `memvouch`: in this process, which is fast, or as a process of its own."""

import io
import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

from memvouch_cli.running import run

MEMVOUCH = [sys.executable, "-m", "memvouch_cli"]


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        """Standard output, which must be exactly one JSON object."""
        value = json.loads(self.out)
        assert isinstance(value, dict)
        return value


class _Stream(io.TextIOWrapper):
    def __init__(self, data=b"", *, terminal=False):
        super().__init__(io.BytesIO(data), "utf-8", newline="", write_through=True)
        self._terminal = terminal

    def isatty(self):
        return self._terminal


def cli(*arguments, status=0, stdin=b"", terminal=False):
    """Run a command in this process. It must exit with `status`.

    With `terminal`, its output goes to what passes for one. A fault in memvouch itself is raised.
    """
    out, err = _Stream(terminal=terminal), _Stream(terminal=terminal)
    with (
        mock.patch.multiple(sys, stdin=_Stream(stdin), stdout=out, stderr=err),
        mock.patch.dict(os.environ, {"MEMVOUCH_TRACEBACK": "1", **os.environ}),
    ):
        exited = run([str(argument) for argument in arguments])
    return _checked(exited, out.buffer.getvalue(), err.buffer.getvalue(), status)


def answer(*arguments, **options):
    """What a command that succeeds prints with --json."""
    return cli("--json", *arguments, **options).json


def refusal(*arguments, status=1, **options):
    """The error that a command that fails prints with --json."""
    return cli("--json", *arguments, status=status, **options).json["error"]


def environment(**variables):
    """For a process of its own. It may cache bytecode, or each start would compile it all again."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    return inherited | {name: str(value) for name, value in variables.items()}


_NOT_INHERITED = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")


def process(*arguments, status=0, stdin=b"", cwd=None, **variables):
    """Run a command as a process of its own. Other keywords are environment variables."""
    done = subprocess.run(
        [*MEMVOUCH, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=environment(**variables),
        timeout=120,
        check=False,
    )
    return _checked(done.returncode, done.stdout, done.stderr, status)


def _checked(exited, out, err, status):
    done = Done(exited, out.decode(errors="replace"), err.decode(errors="replace"))
    assert done.status == status, done
    assert "Traceback" not in done.err, done
    return done
