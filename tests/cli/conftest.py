import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """The `ledger` fixture puts a ledger in this same folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")


@pytest.fixture
def elsewhere(tmp_path_factory, monkeypatch):
    """Call it to become a stranger: in another folder, with an empty home, which it returns."""

    def move():
        home = tmp_path_factory.mktemp("stranger-home")
        monkeypatch.setenv("MEMVOUCH_HOME", str(home))
        monkeypatch.chdir(tmp_path_factory.mktemp("stranger"))
        return home

    return move
