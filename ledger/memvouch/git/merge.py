"""A three-way merge of a page, section by section."""

from codecs import BOM_UTF8
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from memvouch.git.program import complaint, run_git
from memvouch.git.sections import TOP, Section, cut, with_newline
from memvouch_protocol.errors import Malformed

MARKER_SIZE = 7

_ABSENT = Section()
_MOST_CONFLICTS = 127  # `git merge-file` exits with their number, and with more when it fails


class Merged(Struct, frozen=True):
    page: bytes
    clashes: list[str]  # the keys of the sections with conflict markers; empty for the page's own


def merge_pages(base: bytes, ours: bytes, theirs: bytes, marker_size: int = MARKER_SIZE) -> Merged:
    """Line ends and a BOM are no edit, and the result has those of `ours`."""
    newline = b"\r\n" if ours.partition(b"\n")[0].endswith(b"\r") else b"\n"
    bom = BOM_UTF8 * ours.startswith(BOM_UTF8)
    pages = [page.removeprefix(BOM_UTF8) for page in (base, ours, theirs)]
    try:
        merged = _by_section([cut(page) for page in pages], newline, marker_size)
    except Malformed:  # where the sections cannot be told apart, git's own way is left
        text, clashed = _by_line([with_newline(page, b"\n") for page in pages], marker_size)
        merged = Merged(with_newline(text, newline), [TOP] * clashed)
    return Merged(bom + merged.page, merged.clashes)


def _by_section(pages: list[dict[str, Section]], newline: bytes, marker_size: int) -> Merged:
    found = {key: [page.get(key, _ABSENT) for page in pages] for key in _order(*pages)}
    kept = {key: versions for key, versions in found.items() if _survives(*versions)}
    pieces, clashes = [], []
    for number, (key, versions) in enumerate(kept.items(), 1):
        base, ours, theirs = versions
        last = number == len(kept)
        if theirs.plain in (base.plain, ours.plain):
            text = ours.text + with_newline(b"" if last else ours.closing, newline)
        elif ours.plain == base.plain:
            text = with_newline(theirs.text if last else theirs.plain, newline)
        else:
            texts = [v.plain and v.plain + b"\n" for v in versions]
            text, clashed = _by_line(texts, marker_size)
            text = with_newline(text.removesuffix(b"\n"), newline)
            clashes += [key] * clashed
        pieces += [text, _gap(versions, newline, last=last)]
    top = b"" if TOP in kept or pages[1][TOP].text else pages[1][TOP].gap
    page = top + b"".join(pieces)
    if not clashes and len(cut(page)) != len({TOP, *kept}):
        raise Malformed("A heading with no anchor would become another section's text.")
    return Merged(page, clashes)


def _survives(base: Section, ours: Section, theirs: Section) -> bool:
    """Unless one side removed it and the other left it alone, or removed it too."""
    sides = (ours.plain, theirs.plain)
    return all(sides) or any(side not in (b"", base.plain) for side in sides)


def _order(base: Collection[str], ours: Collection[str], theirs: Collection[str]) -> list[str]:
    """Our order, unless only they moved sections. The other side's new ones keep their place."""
    in_all = [key for key in base if key in ours and key in theirs]
    common = set(in_all)
    we_moved, they_moved = ([k for k in side if k in common] != in_all for side in (ours, theirs))
    leading, other = (theirs, ours) if they_moved and not we_moved else (ours, theirs)
    above: dict[str, list[str]] = {}
    waiting: list[str] = []
    for key in other:
        if key in leading:
            above[key], waiting = waiting, []
        else:
            waiting.append(key)
    return [key for lead in leading for key in (*above.get(lead, ()), lead)] + waiting


def _gap(versions: list[Section], newline: bytes, *, last: bool) -> bytes:
    """The end of a page is spaced unlike its middle, so only a gap from a like place is used."""
    base, ours, theirs = (v.gap if v.text and v.last == last else None for v in versions)
    if theirs is not None and ours in (None, base) and theirs != ours:
        return with_newline(theirs, newline)
    return newline * (1 if last else 2) if ours is None else ours


def _by_line(texts: list[bytes], marker_size: int) -> tuple[bytes, bool]:
    """Git's merge of the base, ours and theirs, and whether it holds conflict markers."""
    with TemporaryDirectory() as scratch:
        for name, text in zip(("base", "ours", "theirs"), texts, strict=True):
            Path(scratch, name).write_bytes(text)
        options = ("--stdout", f"--marker-size={marker_size}")
        done = run_git(Path(scratch), "merge-file", *options, "ours", "base", "theirs")
    if not 0 <= done.returncode <= _MOST_CONFLICTS:
        raise Malformed(
            f"The page cannot be merged: {complaint(done)}.", "Save it as UTF-8 on both sides."
        )
    return done.stdout, done.returncode > 0
