import pytest

import memvouch
from memvouch.system import clock


@pytest.fixture
def reviewer(ledger, operator):
    operator.agents.add("dana", role="reviewer")
    with memvouch.open(ledger, agent="dana") as client:
        yield client


@pytest.fixture
def other(ledger, operator):
    """A second ordinary agent."""
    operator.agents.add("ann")
    with memvouch.open(ledger, agent="ann") as client:
        yield client


@pytest.fixture
def wait(monkeypatch):
    """Stop the clock, and move it on when called."""
    now = [clock.now() + 60_000]
    monkeypatch.setattr(clock, "now", lambda: now[0])

    def wait(days=0, minutes=0, ms=0):
        now[0] += (days * 24 * 60 + minutes) * 60_000 + ms

    return wait
