"""What each line of a page is. The renderer and the parser share this, so they always agree."""

import re
from enum import Enum, auto

# Follows a line that the renderer added to close a block which a memory's text left open.
CLOSED_MARK = "<!-- @end: the line above closes an open block -->"

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|\Z)")
_MARK = re.compile(r" {0,3}(\\*)<!--[ \t]*@(id|end)[ \t]*:", re.I | re.A)
_FENCE = re.compile(r"( {0,3}(?:[-+*] {1,4}|[0-9]{1,9}[.)] {1,4})?)(`{3,}+(?!.*`)|~{3,})")
_COMMENT = re.compile(r" {0,3}<!--")
_COMMENT_END = "-->"


class Kind(Enum):
    TEXT = auto()
    QUOTED = auto()  # text inside a code fence or a comment
    HEADING = auto()
    ANCHOR = auto()
    CLOSED = auto()  # CLOSED_MARK
    ESCAPED = auto()  # an anchor or a CLOSED_MARK behind backslashes
    BLOCK_END = auto()  # the line that ends a code fence or a comment of several lines


def split_lines(text: str) -> list[str]:
    # str.splitlines would also split at form feeds and Unicode separators, which are text.
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def is_blank(line: str) -> bool:
    return not line.strip(" \t")


def trim(lines: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The blank lines above, the text, and the blank lines below."""
    end = len(lines)
    while end and is_blank(lines[end - 1]):
        end -= 1
    start = next((at for at in range(end) if not is_blank(lines[at])), 0)
    return lines[:start], lines[start:end], lines[end:]


def scan(lines: list[str]) -> tuple[list[Kind], str | None]:
    """The kind of each line, and the line that would close a block left open at the end.

    Inside a code fence or a comment every line is text.
    """
    kinds = []
    closer: str | None = None
    indent = 0
    for line in lines:
        kind = Kind.TEXT
        if closer is not None:
            kind = Kind.QUOTED
            if _closes(line, closer, indent):
                kind, closer = Kind.BLOCK_END, None
        elif _HEADING.match(line):
            kind = Kind.HEADING
        elif fence := _FENCE.match(line):
            indent, closer = len(fence[1]), fence[2]
        elif (mark := _MARK.match(line)) and line.rstrip(" \t").endswith(_COMMENT_END):
            if mark[2].lower() == "id" or line.lstrip(" \\") == CLOSED_MARK:
                unescaped = Kind.ANCHOR if mark[2].lower() == "id" else Kind.CLOSED
                kind = Kind.ESCAPED if mark[1] else unescaped
        elif _COMMENT.match(line) and _COMMENT_END not in line:
            indent, closer = 0, _COMMENT_END
        kinds.append(kind)
    return kinds, closer and " " * indent + closer


def _closes(line: str, closer: str, indent: int) -> bool:
    if closer == _COMMENT_END:
        return closer in line
    fence = line.lstrip(" ")
    return (
        fence.startswith(closer)
        and len(line) - len(fence) <= indent + 3
        and is_blank(fence.lstrip(closer[0]))
    )


def escape(line: str) -> str:
    return line.replace("<", "\\<", 1)


def unescape(line: str) -> str:
    return line.replace("\\<", "<", 1)


def heading_level(line: str) -> int:
    """1 to 6, or 0 for a line that is no heading."""
    match = _HEADING.match(line)
    return len(match[1]) if match else 0


def heading_title(line: str) -> str:
    title = line.lstrip(" ").lstrip("#").rstrip(" \t")
    unclosed = title.rstrip("#")
    return (unclosed if unclosed.endswith((" ", "\t")) else title).strip(" \t")


def leading_title(text: list[str]) -> str:
    """The title that a page has when its frontmatter gives none."""
    return heading_title(text[0]) if text and heading_level(text[0]) == 1 else ""


def default_heading(title: str, name: str) -> str:
    """A section's heading: its title on one line or, with no title, its name."""
    return "## " + " ".join((title.strip() or name).split())
