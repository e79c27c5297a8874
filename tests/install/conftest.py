import json
import os
import sysconfig

import pytest

from memvouch.install.tools import TOOLS
from support.cli import cli


@pytest.fixture(autouse=True)
def user(tmp_path, tmp_path_factory, monkeypatch):
    """The folder of a user who is not whoever runs the tests, and who is in an empty project."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    for tool in TOOLS.values():
        for name in (
            tool.moved_by and tool.moved_by[0],
            tool.hooks and tool.hooks.project_variable,
        ):
            monkeypatch.delenv(name or "NONE", raising=False)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def files():
    """Call it for all that is in a folder, outside any ledger or repository."""

    def of(folder):
        return {
            path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
            for path in folder.rglob("*")
            if not {".memvouch", ".git"} & set(path.parts)
        }

    return of


@pytest.fixture
def hook():
    """Call it to run a hook as a tool does, and get its answer."""

    def run(*words, **event):
        return cli("hook", *words, stdin=json.dumps(event).encode()).json

    return run
