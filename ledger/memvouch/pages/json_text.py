"""JSON that people read and type: values come back exactly as they were, or are refused."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NoReturn

from memvouch_protocol.errors import Malformed

# What YAML takes for a line break or refuses, and what could end an HTML comment.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=--)>|(?<=--!)>")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
SURROGATE = re.compile(r"[\ud800-\udfff]")


def write_json(value: Any) -> str:
    """One line that is JSON and YAML at once, and is safe inside an HTML comment."""
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda char: f"\\u{ord(char[0]):04x}", text)


def json_reader(number: Callable[[str], Any]) -> Callable[[str], Any]:
    """A strict reader of JSON, which gives each number that is not whole to `number`."""
    decode = json.JSONDecoder(
        object_pairs_hook=_unique_keys, parse_float=number, parse_constant=_refuse_constant
    ).decode

    def read(text: str) -> Any:
        try:
            value = decode(text)
            if _SURROGATE_ESCAPE.search(text) and SURROGATE.search(write_json(value)):
                raise Malformed("a string holds a lone surrogate", "Remove it or write the pair.")
        except json.JSONDecodeError as error:
            cause = f"not JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            raise Malformed(cause, "Correct the JSON, and keep it on one line.") from None
        except ValueError:
            raise Malformed("a number has too many digits", "Write it as a string.") from None
        except RecursionError:
            raise Malformed("the JSON is nested too deeply", "Flatten it.") from None
        return value

    return read


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Malformed(f"duplicate key {key[:80]!r}", "Keep one of them.")
    return fields


def _refuse_constant(name: str) -> NoReturn:
    raise Malformed(f"{name} is not a JSON number", "Write it as a string, or as null.")


def _exact_float(typed: str) -> float:
    """The float, provided that it holds every digit that was typed."""
    value = float(typed)
    if repr(value) == typed:
        return value
    digits = typed.lower().partition("e")[0].replace(".", "").lstrip("-").strip("0")
    if digits:
        held = f"{abs(value):.{len(digits) - 1}e}".partition("e")[0].replace(".", "")
        if not math.isfinite(value) or held != digits:
            raise Malformed(
                f"the number {typed[:40]} cannot be kept exactly", "Write it as a string."
            )
    return value


read_json = json_reader(_exact_float)
