"""A LangGraph value as the text of a memory, and the filters that a search puts on it."""

import json
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from memvouch_protocol.errors import Malformed

Test = Callable[[Any], bool]

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_USE_JSON = "Use only dicts with string keys, lists, strings, finite numbers, booleans and None."


def to_text(value: Mapping[str, Any]) -> str:
    """JSON, and below it a plain copy of each string that JSON had to escape.

    Without the copies, `\\n` would join two words for the index, and `\\"` would hide a quoted
    password from the scanner.
    """
    if not isinstance(value, Mapping):
        raise Malformed(f"A value must be a dict, not {type(value).__name__}.")
    try:
        text = json.dumps(dict(value), ensure_ascii=False, allow_nan=False, indent=2)
        stored = json.loads(text)
        if stored != dict(value):
            raise ValueError("it holds a tuple, or a key that is not a string")
        copies = [one for one in _strings(stored) if _is_escaped(one)]
    except (TypeError, ValueError, RecursionError) as error:
        raise Malformed(f"The value cannot be stored exactly: {error}.", _USE_JSON) from None
    return "\n\n".join([text, *copies])


def from_text(text: str) -> dict[str, Any]:
    """What something else wrote in the folder need not be JSON."""
    try:
        value, _ = json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        value = None
    return value if isinstance(value, dict) else {"text": text}


def _is_escaped(string: str) -> bool:
    return len(json.dumps(string, ensure_ascii=False)) > len(string) + 2


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(part)


def fields_test(wanted: Mapping[str, Any]) -> Test:
    """A filter is checked as this is built, so a bad one is refused even in an empty store."""
    tests = {name: _test(part) for name, part in wanted.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in tests.items())
    )


def _test(wanted: Any) -> Test:
    if isinstance(wanted, list | tuple):
        tests = [*map(_test, wanted)]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(map(operator.call, tests, value))
        )
    if not isinstance(wanted, Mapping):
        return _comparison("$eq", wanted)
    if not any(str(name).startswith("$") for name in wanted):
        return fields_test(wanted)
    tests = [_comparison(name, bound) for name, bound in wanted.items()]
    return lambda value: all(test(value) for test in tests)


def _comparison(name: str, bound: Any) -> Test:
    if name in ("$eq", "$ne"):
        return lambda value: (value == bound) == (name == "$eq")
    if name not in _ORDERINGS:
        raise Malformed(
            f"A filter has no operator {name}.", "Use $eq, $ne, $gt, $gte, $lt or $lte."
        )
    holds, number = _ORDERINGS[name], _number(bound)
    if number is not None:
        return lambda value: (own := _number(value)) is not None and holds(own, number)
    if isinstance(bound, str):
        return lambda value: isinstance(value, str) and holds(value, bound)
    raise Malformed(f"{name} needs a number or a string, not {type(bound).__name__}.")


def _number(value: Any) -> float | None:
    """As in LangGraph's own store, "5" counts as a number."""
    try:
        return value if isinstance(value, int) else float(value)
    except (TypeError, ValueError):
        return None
