import re

import pytest


@pytest.fixture
def sections():
    """The ids under each heading of a pack, in order."""

    def sections(pack):
        parts = (part.partition("\n") for part in pack.text.split("\n## ")[1:])
        found = {title: re.findall(r'<memory id="([^"]+)"', body) for title, _, body in parts}
        return {title: ids for title, ids in found.items() if ids}

    return sections


@pytest.fixture
def store():
    """Write texts by id, in one entry."""

    def store(client, texts):
        batch = client.batch()
        for memory_id, text in texts.items():
            batch.remember(text, id=memory_id)
        batch.commit()

    return store
