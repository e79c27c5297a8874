import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def no_settings_of_the_user(tmp_path, tmp_path_factory, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    settings = tmp_path_factory.mktemp("git") / "config"
    settings.write_text("[user]\nname=Dana\nemail=dana@example.test\n[init]\ndefaultBranch=main\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(settings.parent))  # the user's ignore rules
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def git():
    """Run git in the current folder, for its output. It must exit with `status`."""

    def run(*arguments, status=0):
        done = subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8")
        assert done.returncode == status, done
        return done.stdout + done.stderr * bool(status)

    return run


@pytest.fixture
def commit(git):
    def run():
        git("add", "--all")
        git("commit", "--allow-empty", "--message", "Save")

    return run


@pytest.fixture
def project(git, commit, monkeypatch):
    """The current folder: a repository with one commit, and no ledger yet."""
    git("init", "my project")
    monkeypatch.chdir("my project")
    Path("README").write_text("A project.\n")
    commit()
    return Path.cwd()
