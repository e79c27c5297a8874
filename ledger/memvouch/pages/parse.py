"""A Markdown page to memories. No text is dropped, and time is linear in the page's size."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import msgspec

from memvouch.pages import lines as markdown
from memvouch.pages.anchors import Fields, read_anchor
from memvouch.pages.frontmatter import Frontmatter, read_frontmatter
from memvouch.pages.lines import Kind
from memvouch.pages.paths import SHORTENED, page_id_of, page_path
from memvouch.pages.slugs import slug, valid_name
from memvouch_protocol.blobs import Content, Layout
from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import fold
from memvouch_protocol.limits import MAX_KEY_BYTES, MAX_PAGE_SECTIONS


class _Start(msgspec.Struct, frozen=True):
    """The lines that open a section: a heading, an anchor, or both."""

    first: int
    last: int
    heading: str | None
    name: str | None = None
    fields: Fields = Fields()


def parse_page(text: str, page_id: str, *, split: bool = True) -> list[Content]:
    """The memories in a page, in its order; none for a blank page.

    Anchors always make sections. With `split`, so do `##` headings, unless there is just one and
    no anchor. A layout leaves out the spacing that `render_page` would choose by itself.
    """
    front, lines = _read(text)
    kinds, _ = markdown.scan(lines)
    starts = _starts(lines, kinds, front, split=split)
    ends = [*(start.first for start in starts), len(lines)]
    memories = []

    above, own, below = markdown.trim(_text(lines, kinds, 0, ends[0]))
    if own or front.fields:
        layout = Layout(head=_joined(above) or None, tail=_tail(below, last=not starts))
        fields: dict[str, Any] = {"title": markdown.leading_title(own)} | front.fields
        kept = None if layout == Layout() else layout
        memories.append(Content(page_id, "\n".join(own), layout=kept, **fields))
    spare = [] if memories else below  # blank lines that no memory above can hold

    for position, (start, name) in enumerate(zip(starts, _names(starts), strict=True), 1):
        between = [line for line in lines[start.first : start.last] if markdown.is_blank(line)]
        above, own, below = markdown.trim(_text(lines, kinds, start.last + 1, ends[position]))
        title = _title(start)
        default = markdown.default_heading(title, name)
        head = [*spare, start.heading or default, *between, *above]
        layout = Layout(
            float(position),
            None if head == [default] else _joined(head),
            _tail(below, last=position == len(starts)),
        )
        memories.append(_section(f"{page_id}#{name}", "\n".join(own), title, start.fields, layout))
        spare = []
    return memories


def decode_page(data: bytes) -> str | None:
    """None unless it is UTF-8."""
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        return None
    is_utf16 = "\0" in text[:2] and text.count("\0") > len(text) // 4  # with no BOM
    return None if is_utf16 else text


def page_id_at(path: PurePosixPath, data: bytes) -> str:
    """The id of the page that a view keeps in this file."""
    page = page_id_of(path)
    stated = stated_page_id(decode_page(data) or "") if SHORTENED in str(path) else None
    # The name holds a hash of the id, so a page cannot claim to be another.
    if stated and fold(str(page_path(stated))) == fold(str(path)):
        page = stated
    return "/".join(map(valid_name, page.split("/")))


def stated_page_id(text: str) -> str | None:
    """The id that a view's page states when its file name is shortened. It is only a claim."""
    page = _read(text)[0].notes.page
    return page if page and len(page) <= MAX_KEY_BYTES else None


def _read(text: str) -> tuple[Frontmatter, list[str]]:
    lines = markdown.split_lines(text.removeprefix("\ufeff"))
    if not lines[-1]:
        lines.pop()
    front = read_frontmatter(lines)
    return front, lines[front.length :]


def _starts(
    lines: list[str], kinds: list[Kind], front: Frontmatter, *, split: bool
) -> list[_Start]:
    found = _anchored(lines, kinds, front.length)
    if split:
        found = _with_headings(list(islice(found, MAX_PAGE_SECTIONS + 1)), lines, kinds, front)
    starts = list(islice(found, MAX_PAGE_SECTIONS + 1))
    if len(starts) > MAX_PAGE_SECTIONS:
        raise Malformed(
            f"The page has more than {MAX_PAGE_SECTIONS:,} sections.",
            "Split it into several files.",
        )
    return [] if len(starts) == 1 and starts[0].name is None else starts


def _anchored(lines: list[str], kinds: list[Kind], offset: int) -> Iterator[_Start]:
    """An anchor names the heading right above it, else right below it, else above blank lines."""
    free = 0  # the first line that belongs to no earlier start
    for at, kind in enumerate(kinds):
        if kind is not Kind.ANCHOR:
            continue
        name, fields = read_anchor(lines[at], offset + at + 1)
        above = at - 1
        while above >= free and markdown.is_blank(lines[above]):
            above -= 1
        has_above = above >= free and kinds[above] is Kind.HEADING
        following = kinds[at + 1 : at + 3]
        has_below = following[:1] == [Kind.HEADING] and following[1:] != [Kind.ANCHOR]
        if has_above and (above == at - 1 or not has_below):
            start = _Start(above, at, lines[above], name, fields)
        elif has_below:
            start = _Start(at, at + 1, lines[at + 1], name, fields)
        else:
            start = _Start(at, at, None, name, fields)
        free = start.last + 1
        yield start


def _with_headings(
    anchored: list[_Start], lines: list[str], kinds: list[Kind], front: Frontmatter
) -> Iterator[_Start]:
    """The anchored starts and the `##` headings between them, except those marked as text."""
    free, splitting = 0, front.notes.split
    for start in [*anchored, None]:
        for at in range(free, start.first if start else len(lines)) if splitting else ():
            if kinds[at] is Kind.HEADING and markdown.heading_level(lines[at]) == 2:
                yield _Start(at, at, lines[at])
        if start:
            yield start
            free, splitting = start.last + 1, start.fields.split


def _names(starts: list[_Start]) -> list[str]:
    """A different name for each section. No made-up name takes one that an anchor gives."""
    anchored = {fold(f"#{start.name}") for start in starts if start.name}
    taken: set[str] = set()
    counts: dict[str, int] = {}
    names = []
    for start in starts:
        name = base = start.name or slug(_title(start))
        key = base_key = fold(f"#{base}")
        while key in taken or (key in anchored and name != start.name):
            counts[base_key] = counts.get(base_key, 1) + 1
            name = f"{base}-{counts[base_key]}"
            key = fold(f"#{name}")
        taken.add(key)
        names.append(name)
    return names


def _title(start: _Start) -> str:
    """The anchor's title holds until someone edits the heading that stands for it."""
    stated = start.fields.title
    if start.heading is None:
        return stated or ""
    typed = markdown.heading_title(start.heading)
    if stated is None:
        return typed
    shown = markdown.heading_title(markdown.default_heading(stated, start.name or ""))
    return stated if typed == shown else typed


def _text(lines: list[str], kinds: list[Kind], start: int, end: int) -> list[str]:
    """These lines without what the renderer added to them."""
    text: list[str] = []
    for at in range(start, end):
        if kinds[at] is Kind.CLOSED and at > start and kinds[at - 1] is Kind.BLOCK_END:
            if lines[at - 1].strip(" `~->"):
                continue  # someone has typed on the added line, which makes it theirs
            text.pop()
        else:
            text.append(markdown.unescape(lines[at]) if kinds[at] is Kind.ESCAPED else lines[at])
    return text


def _section(memory_id: str, text: str, title: str, fields: Fields, layout: Layout) -> Content:
    return Content(
        id=memory_id,
        text=text,
        title=title,
        tags=fields.tags,
        sources=fields.sources,
        confidence=fields.confidence,
        weight=fields.weight,
        metadata=dict(fields.metadata),
        layout=layout,
    )


def _tail(below: list[str], *, last: bool) -> str | None:
    return None if below == ([] if last else [""]) else "\n" + _joined(below)


def _joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
