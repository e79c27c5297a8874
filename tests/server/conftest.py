import pytest

import memvouch


@pytest.fixture
def url(door, ledger):
    """The ledger, served."""
    with door.serving(ledger):
        yield door.url


@pytest.fixture
def token(operator):
    return operator.tokens.new("web").token


@pytest.fixture
def far(url, operator, tmp_path_factory):
    """Opens the served ledger from another machine: a home that has only the key of `dana`."""
    home = tmp_path_factory.mktemp("far")
    operator.agents.add(
        "dana", key=memvouch.make_key("dana", trust=operator.ledger_id, home=home).public_key
    )

    def far(**options):
        return memvouch.open(url, home=home, **options)

    far.home = home
    return far
