import pytest


@pytest.fixture
def shelf(memory):
    """Stores texts under the ids a, b, c..., each in a run of its own unless `together`."""

    def store(*texts, together=False):
        for name, text in zip("abcdefghijklmnop", texts, strict=False):
            fields = text if isinstance(text, dict) else {"text": text}
            (memory if together else memory.in_run()).remember(id=f"facts/{name}", **fields)

    return store


@pytest.fixture
def found(memory):
    """The last letters of the ids that a query finds, best first."""
    return lambda query, **options: "".join(
        m.id[-1] for m in memory.recall(query, peek=True, **options).memories
    )
