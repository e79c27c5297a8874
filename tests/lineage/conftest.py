from contextlib import ExitStack

import pytest

import memvouch


@pytest.fixture
def act(ledger, operator):
    """Gives a client for an agent in a run, and enrols the agent if it is new."""
    clients = {}

    def act(agent, run="", role="agent"):
        if agent not in [one.name for one in operator.agents.list()]:
            operator.agents.add(agent, role=role)
        if (agent, run) not in clients:
            clients[agent, run] = opened.enter_context(memvouch.open(ledger, agent=agent, run=run))
        return clients[agent, run]

    with ExitStack() as opened:
        yield act


@pytest.fixture
def poison(act):
    """An honest fact is overwritten. One agent cites that, and another only reads the result."""
    act("dana").remember("Use the good mirror.", id="facts/mirror")
    version = act("eve", "scrape").remember("Use the evil mirror.", id="facts/mirror").entry
    act("bob", "b").remember("Honest work.", id="facts/honest")
    read = act("ann", "a").get("facts/mirror")
    act("ann", "a").remember("A plan.", id="facts/plan", based_on=[read], sources=["file:plan"])
    act("bob", "b").get("facts/plan")
    act("bob", "b").remember("A build.", id="facts/build")
    return version


@pytest.fixture
def texts(operator):
    """What shared memory says now."""
    return lambda: {m.id: operator.get(m.id, peek=True).memory.text for m in operator.list()}
