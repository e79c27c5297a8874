"""The shape of a rule.

A rule costs a few substring searches until a text holds its keywords. Only then is its pattern
compiled.

Scanning must stay linear. So every repetition in a pattern has a bound, or else is possessive and
cannot be entered again from inside the run that it takes.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memvouch.scanner.findings import Kind, Severity
from memvouch.scanner.plain import Plain


class Rule(NamedTuple):
    """`needs` holds groups of keywords, such as "send|post": the text must have one of each.

    Keywords are in lower case, with 0 for any digit. The pattern's last group, if it has any, is
    the part to mask, and `accept` has the last word on that part.
    """

    name: str
    kind: Kind
    severity: Severity
    needs: tuple[str, ...]
    pattern: str
    accept: Callable[[str], bool] = bool


class Hit(NamedTuple):
    """A place in the text as it was written."""

    rule: Rule
    start: int
    end: int
    secret: tuple[int, int] | None = None


def values(rule: Rule, plain: Plain) -> Iterator[Hit]:
    """Where a rule for secrets or personal data matches."""
    for match in re.finditer(rule.pattern, plain.text, re.ASCII):
        part = match.lastindex or 0
        if rule.accept(match[part]):
            yield Hit(rule, *plain.origin(*match.span()), plain.origin(*match.span(part)))
