import re

import pytest

import memvouch

TOPICS = (
    {"car", "automobile", "vehicle"},
    {"doctor", "physician"},
    {"puppy", "hound"},
    {"soup", "broth"},
)


class Topics:
    """A model with one dimension for each topic. It notes every text that it is given."""

    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        words = [re.findall(r"\w+", text.lower()) for text in texts]
        return [[sum(word in topic for word in some) for topic in TOPICS] for some in words]


@pytest.fixture
def model():
    return Topics()


@pytest.fixture
def opened(ledger, model):
    """Open the ledger with that model, or with other parts in its place."""

    def opened(agent=None, **parts):
        embedder = memvouch.Embedder(**{"name": "topics", "embed": model, **parts})
        return memvouch.open(ledger, agent=agent, embedder=embedder)

    return opened


@pytest.fixture
def meaning(opened):
    with opened() as client:
        client.remember("The car is in bay four.", id="facts/car", tags=["parking"])
        client.remember("See the doctor on Monday.", id="facts/doctor")
        yield client
