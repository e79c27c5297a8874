"""Damage to a JSON document, for property tests."""

import json

from hypothesis import strategies as st

_VALUES = st.sampled_from(
    [None, True, -1, 0, 1, 2, 3, 5, 2**53 - 1, 2**64, 0.5, "", "bob", "\ud800", [], [0], {}]
)


def _members(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _members(value[key])


@st.composite
def _mutated(draw, data):
    how = draw(st.sampled_from(["replace", "remove", "splice"]))
    if how == "splice":
        at = draw(st.integers(0, len(data)))
        return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.integers(0, 3)) :]
    document = json.loads(data)
    members = list(_members(document))
    parent, key = members[draw(st.integers(0, len(members) - 1))]
    if how == "remove":
        del parent[key]
    else:
        parent[key] = draw(_VALUES)
    return json.dumps(document, separators=(",", ":")).encode()


def mutations(data):
    """The document with one member replaced or removed, or with a few bytes spliced."""
    return _mutated(data).filter(lambda changed: changed != data)
