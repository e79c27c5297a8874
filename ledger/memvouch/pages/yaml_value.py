"""The value of one frontmatter entry, built from YAML's events so that nothing is expanded."""

from collections.abc import Callable, Iterator
from typing import Any

import yaml

from memvouch.pages.json_text import SURROGATE
from memvouch_protocol.errors import Malformed
from memvouch_protocol.limits import MAX_NESTING

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_yaml_value(typed: str, plain: Callable[[str], Any]) -> Any:
    """What follows a key's colon. Aliases, tags and deep nesting are refused."""
    events = yaml.parse(f"key: {typed}\n", _LOADER)
    try:
        next(events), next(events)  # the starts of the stream and of its document
        entry = _node(next(events), events, plain, MAX_NESTING)
        rest = list(events)
    except (yaml.YAMLError, ValueError):
        raise Malformed("The value is not YAML.") from None
    if len(entry) != 1 or len(rest) != 2:
        raise Malformed("More YAML follows the value.")
    return entry["key"]


def _node(event: Any, events: Iterator[Any], plain: Callable[[str], Any], depth: int) -> Any:
    if event.anchor or event.tag or depth < 0:  # an alias has an anchor too
        raise Malformed("The value has an alias or a tag, or is nested too deeply.")
    if isinstance(event, yaml.ScalarEvent):
        if SURROGATE.search(event.value):
            raise Malformed("The value holds a lone surrogate.")
        return event.value if event.style else plain(event.value)
    members = _members(events)
    if isinstance(event, yaml.SequenceStartEvent):
        return [_node(member, events, plain, depth - 1) for member in members]
    mapping = {}
    for member in members:
        key = _node(member, events, str, depth - 1)
        if not isinstance(key, str) or key in mapping:
            raise Malformed("A key is given twice, or is not a string.")
        mapping[key] = _node(next(events), events, plain, depth - 1)
    return mapping


def _members(events: Iterator[Any]) -> Iterator[Any]:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event
