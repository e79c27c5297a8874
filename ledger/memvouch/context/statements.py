"""A conversation or a page of notes, as the statements in it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_UNSEEN = re.compile(r"\ufeff|\x1b\[[0-9;]*m")  # a byte-order mark, or a terminal's colour
_FENCE = re.compile(r"\s*(```|~~~)[^`]*$")
_NOT_PROSE = re.compile(r"#{1,6}\s|</?memory\b[^<>]*>$")
_SPEAKER = r"(?:user|human|assistant|ai|agent|system|claude|codex|cursor|gemini|用户|助手)"
_LEAD = re.compile(
    rf"(?:>\s*)*(?:(?:[-*+•]|\d{{1,3}}[.)])\s+(?:\[[ x]\]\s+)?)?(?:\**{_SPEAKER}\**[:：]\**\s*)?",
    re.IGNORECASE,
)
_END = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)\s+|(?<=[。！？])")


class Statement(NamedTuple):
    line: int
    text: str


def statements(text: str) -> Iterator[Statement]:
    """Each sentence, with the line that it begins on. Code and headings state nothing."""
    for number, paragraph in _paragraphs(re.split(r"\r\n?|\n", _UNSEEN.sub("", text))):
        start = 0
        for end in (*(found.end() for found in _END.finditer(paragraph)), len(paragraph)):
            sentence, start = paragraph[start:end], end
            if words := sentence.split():
                yield Statement(number, " ".join(words))
            number += sentence.count("\n")


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, str]]:
    """A line goes on from the one above only if it looks wrapped: notes often have no stops."""
    fences = [number for number, line in enumerate(lines) if _FENCE.match(line)]
    # A fence that is never closed must not hide the rest.
    pairs = zip(fences[::2], fences[1::2], strict=False)
    code = {*fences, *(number for start, stop in pairs for number in range(start, stop))}
    first, joined = 0, list[str]()
    for number, line in enumerate(line.strip() for line in [*lines, ""]):
        bare = "" if number in code or _NOT_PROSE.match(line) else _LEAD.sub("", line, count=1)
        if joined and not (bare == line and line[:1].islower()):
            yield first, "\n".join(joined)
            joined = []
        if bare:
            first = first if joined else number + 1
            joined.append(bare)
