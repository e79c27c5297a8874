import pytest

import memvouch


@pytest.fixture
def other(ledger, operator):
    """The same ledger, opened as a second agent."""
    operator.agents.add("other")
    with memvouch.open(ledger, agent="other") as client:
        yield client


@pytest.fixture
def interrupt(monkeypatch):
    """Have something happen once, just after a client's next `get`."""

    def interrupt(client, action):
        def get(*args, **kwargs):
            monkeypatch.setattr(client, "get", real)
            try:
                return real(*args, **kwargs)
            finally:
                action()

        real = client.get
        monkeypatch.setattr(client, "get", get)

    return interrupt
