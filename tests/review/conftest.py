import pytest

import memvouch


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
