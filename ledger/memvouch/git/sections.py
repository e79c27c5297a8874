"""A page cut where the parser cuts it, with every byte kept."""

import re
from codecs import BOM_UTF8
from typing import NamedTuple

from memvouch.pages import lines as markdown
from memvouch.pages.parse import _anchored, _names, _read, _with_headings
from memvouch_protocol.ids import fold

TOP = ""  # the key of what comes before the first section

_ADDED_CLOSING = re.compile(
    rb"\r?\n *+(?:`{3,}+|~{3,}+|-->)\r?\n%b\Z" % re.escape(markdown.CLOSED_MARK.encode())
)


class Section(NamedTuple):
    text: bytes = b""  # up to the end of its last line that is not blank
    gap: bytes = b""  # the line ends and blank lines from there on
    closing: bytes = b""  # what must follow the text, if it leaves a block open, before another
    last: bool = False

    @property
    def plain(self) -> bytes:
        """What it says, wherever in the page it stands and however its lines end."""
        return with_newline(self.text + self.closing, b"\n")


def with_newline(text: bytes, newline: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", newline)


def cut(page: bytes) -> dict[str, Section]:
    """The sections by their keys, such as `#name`, in the page's order."""
    page = page.removeprefix(BOM_UTF8)
    front, lines = _read(page.decode(errors="replace"))
    kinds, closer = markdown.scan(lines)
    anchored = list(_anchored(lines, kinds, front.length))
    starts = list(_with_headings(anchored, lines, kinds, front))
    keys = [TOP, *(fold(f"#{name}") for name in _names(starts))]
    raw = page.splitlines(keepends=True)
    edges = [0, *(front.length + start.first for start in starts), len(raw)]
    sections = {}
    for key, first, end in zip(keys, edges, edges[1:], strict=False):
        last = key == keys[-1]
        text, gap = _trimmed(b"".join(raw[first:end]))
        closing = f"\n{closer}\n{markdown.CLOSED_MARK}".encode() if closer and last else b""
        if not closing and (added := _ADDED_CLOSING.search(text)):
            text, closing = text[: added.start()], added[0]
        sections[key] = Section(text, gap, closing, last)
    return sections


def _trimmed(whole: bytes) -> tuple[bytes, bytes]:
    said = whole.rstrip(b" \t\r\n")
    gap = whole[len(said) :].lstrip(b" \t") if said else whole
    return whole[: len(whole) - len(gap)], gap
