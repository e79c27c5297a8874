from contextlib import contextmanager

import pytest

from memvouch_protocol.errors import MemvouchError


@contextmanager
def fails(check, family=MemvouchError, **attributes):
    """The block must be refused by this numbered check. Keywords give the error's other fields."""
    with pytest.raises(family) as caught:
        yield caught
    expected = {"check": check, **attributes}
    assert {name: getattr(caught.value, name) for name in expected} == expected, caught.value
