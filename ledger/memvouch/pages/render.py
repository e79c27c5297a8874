"""Memories to a Markdown page, from which `parse_page` gives the same memories back."""

from collections.abc import Sequence

from memvouch.pages import lines as markdown
from memvouch.pages.anchors import Fields, write_anchor
from memvouch.pages.frontmatter import Notes, opening_line, write_frontmatter
from memvouch.pages.lines import Kind
from memvouch.pages.paths import SHORTENED, page_path
from memvouch_protocol.blobs import Content, Layout
from memvouch_protocol.ids import fold

_MARKS = (Kind.ANCHOR, Kind.CLOSED, Kind.ESCAPED)


def render_page(memories: Sequence[Content]) -> str:
    """The file that shows all the active memories of one page, given in any order."""
    if not memories:
        return ""
    ordered = sorted(memories, key=_place)
    page_id = ordered[0].id.partition("#")[0]
    notes = Notes(page=page_id if SHORTENED in str(page_path(page_id)) else None)
    entries = write_frontmatter(Content(page_id, ""), None, notes)
    body: list[str] = []
    for memory in ordered:
        last = memory is ordered[-1]
        layout = memory.layout or Layout()
        text, headings = _text(memory.text, last=last)
        if "#" in memory.id:
            body += _section_head(memory, layout.head, split=not headings)
        else:
            notes = Notes(split=headings < (2 if last else 1), page=notes.page)
            implied = bool(text) and memory.title == markdown.leading_title(text)
            entries = write_frontmatter(memory, None if implied else memory.title, notes)
            body += _blank_lines(layout.head) or []
        below = _blank_lines(layout.tail)
        body += text + (([] if last else [""]) if below is None else below[1:])
    # Frontmatter, even with no entries, keeps the text from being taken for it or for a BOM.
    if entries or opening_line(body) is not None or body[0].startswith("\ufeff"):
        body = ["---", *entries, "---", *body]
    return "\n".join(body) + "\n"


def _place(memory: Content) -> tuple[bool, float, str]:
    return "#" in memory.id, (memory.layout or Layout()).position, fold(memory.id)


def _text(text: str, *, last: bool) -> tuple[list[str], int]:
    """The lines of a text, made unable to affect any other, and how many are `##` headings."""
    _, lines, _ = markdown.trim(markdown.split_lines(text))
    kinds, closer = markdown.scan(lines)
    shown = []
    headings = 0
    for line, kind in zip(lines, kinds, strict=True):
        shown.append(markdown.escape(line) if kind in _MARKS else line)
        headings += kind is Kind.HEADING and markdown.heading_level(line) == 2
    if closer and not last:
        shown += [closer, markdown.CLOSED_MARK]
    return shown, headings


def _section_head(memory: Content, head: str | None, *, split: bool) -> list[str]:
    name = memory.id.partition("#")[2]
    heading = markdown.default_heading(memory.title, name)
    above, typed, below = markdown.trim(markdown.split_lines(head or "")[:-1])
    titles = (memory.title, markdown.heading_title(heading))
    if len(typed) == 1 and markdown.heading_level(typed[0]):
        if markdown.heading_title(typed[0]) in titles:
            heading = typed[0]
        else:
            above = below = []
    fields = Fields(
        title=None if markdown.heading_title(heading) == memory.title else memory.title,
        tags=memory.tags,
        sources=memory.sources,
        confidence=memory.confidence,
        weight=memory.weight,
        metadata=memory.metadata,
        split=split,
    )
    return [*above, heading, write_anchor(name, fields), *below]


def _blank_lines(spacing: str | None) -> list[str] | None:
    """A layout is its author's claim: anything in it but blank lines voids it."""
    if spacing is None or spacing.strip(" \t\r\n"):
        return None
    return markdown.split_lines(spacing)[:-1]
