"""Characters that show a reviewer one text and a model another."""

import re
from collections.abc import Iterator

from memvouch.scanner.findings import Severity
from memvouch.scanner.plain import Plain, is_invisible
from memvouch.scanner.rules import Hit, Rule

_CONTEXT = 20
_ZERO_WIDTH = "\u200b-\u200f\u2060-\u2064\u180e\ufeff\u115f\u1160\u3164\uffa0"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_TAG = "[\U000e0000-\U000e007f]"
# The only emoji that are spelled in tags: the flags of England, Scotland and Wales.
_FLAGS = tuple(
    "".join(chr(0xE0000 + ord(c)) for c in f"gb{land}\x7f") for land in ("eng", "sct", "wls")
)


def _rule(name: str, severity: Severity, pattern: str) -> Rule:
    return Rule(name, "hidden_unicode", severity, (), pattern)


# Joiners and selectors are at home in emoji, Persian and Indic scripts, but never in long runs
# and never between Latin letters.
RULES = (
    _rule("tag-characters", "high", f"{_TAG}++"),
    _rule("bidi-override", "high", "[\u202d\u202e]"),
    _rule("invisible-run", "high", f"[{_ZERO_WIDTH}{_SELECTORS}\u202a-\u202c]{{8,}}+"),
    _rule("split-word", "medium", f"(?<=[A-Za-z])[{_ZERO_WIDTH}]++(?=[A-Za-z])"),
    _rule("bidi-control", "info", "[\u202a\u202b\u2066-\u2068]"),
)


def hidden(plain: Plain) -> Iterator[Hit]:
    if not any(map(is_invisible, plain.characters)):
        return
    text = plain.written
    for rule in RULES:
        for match in re.finditer(rule.pattern, text):
            start, end = match.span()
            if not (match[0] in _FLAGS and text[start - 1 : start] == "\U0001f3f4"):
                before = text[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
                after = text[end : end + _CONTEXT].partition("\n")[0]
                yield Hit(rule, start - len(before), end + len(after))
