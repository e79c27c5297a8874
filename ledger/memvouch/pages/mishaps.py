"""Slips after which a page still parses, but into something that its author did not mean."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from memvouch.pages import lines as markdown
from memvouch.pages.anchors import read_anchor
from memvouch.pages.lines import Kind
from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import fold

_CONFLICT_MARKER = re.compile(r"<{7,}(?: |\Z)|>{7,} \S")


def refuse_mishaps(text: str, signed: Iterable[str], gone: Collection[str]) -> None:
    """`signed` are the texts that the page is known to hold, in which nothing is a slip.

    `gone` are the keys of the known memories that parsing did not find.
    """
    lines = markdown.split_lines(text.removeprefix("\ufeff"))
    kinds, closer = markdown.scan(lines)
    known = Counter(line for one in signed for line in markdown.split_lines(one))
    is_new, names = not known, {key.partition("#")[2] for key in gone}
    opened = 0
    for number, (line, kind) in enumerate(zip(lines, kinds, strict=True), 1):
        quoted = kind is Kind.QUOTED
        opened = opened if quoted else number
        known[line] -= 1
        if known[line] >= 0:
            continue
        # Git marks a conflict inside a fence too, but in a new page that is surely an example.
        if _CONFLICT_MARKER.match(line) and not (quoted and is_new):
            raise Malformed(
                f"Line {number} is a git conflict marker.",
                "Resolve the conflict. If the line is meant as text, put a space before it.",
            )
        if quoted and (name := _anchor_name(line)) and (closer or name in names):
            raise Malformed(
                f"The code fence or comment on line {opened} is not closed before the anchor on "
                f"line {number}.",
                "Close it, or the sections below become part of its text.",
            )


def _anchor_name(line: str) -> str | None:
    if markdown.scan([line])[0] != [Kind.ANCHOR]:
        return None
    try:
        return fold(f"#{read_anchor(line, 0)[0]}")[1:]
    except Malformed:
        return None
